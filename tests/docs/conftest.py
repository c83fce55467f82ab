import shutil

import pytest

from pages import make_users_files


@pytest.fixture(scope="session")
def _made_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("users-files")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        make_users_files()
    return folder


@pytest.fixture
def users_files(_made_once, tmp_path):
    shutil.copytree(_made_once, tmp_path, symlinks=True, dirs_exist_ok=True)
