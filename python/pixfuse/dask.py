"""Pipelines on Dask, for images larger than memory and for many files. Needs `pixfuse[dask]`."""

try:
    from ._dask_chunks import map_chunks
    from ._dask_files import FileResult, map_files
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"pixfuse.dask needs {error.name}; pip install 'pixfuse[dask]'", name=error.name
    ) from error

__all__ = ["FileResult", "map_chunks", "map_files"]
