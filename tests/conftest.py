import pytest

pytest.register_assert_rewrite("program")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    """Tests name their files as users do, relative to a folder of their own."""
    monkeypatch.chdir(tmp_path)
