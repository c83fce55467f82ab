"""The library's errors, each also the built-in exception that Python code expects."""

import os


class Error(Exception):
    """Every failure of the library. It is also a `ValueError`, an `OSError` or the like.

    `category` is `pipeline`, `argument`, `unsupported`, `limit`, `file`, `device` or `internal`.
    """

    __module__ = "pixfuse"
    category = "internal"


class PipelineError(Error, ValueError):
    category = "pipeline"


class ArgumentError(Error, ValueError):
    category = "argument"


class UnsupportedError(Error, ValueError):
    category = "unsupported"


class ChannelsNotHeldError(UnsupportedError):
    pass


class LimitError(Error, ValueError):
    category = "limit"


class OutOfMemoryError(Error, MemoryError):
    category = "limit"


class OutOfGpuMemoryError(OutOfMemoryError):
    pass


class DiskFullError(Error, OSError):
    category = "limit"


class FileError(Error, OSError):
    category = "file"


class MissingFileError(FileError, FileNotFoundError):
    pass


class ForbiddenFileError(FileError, PermissionError):
    pass


class DeviceError(Error, RuntimeError):
    category = "device"


class InternalError(Error, RuntimeError):
    pass


_BY_CODE: dict[str, type[Error]] = {
    "missing_file": MissingFileError,
    "not_permitted": ForbiddenFileError,
    "disk_full": DiskFullError,
    "out_of_memory": OutOfMemoryError,
    "out_of_gpu_memory": OutOfGpuMemoryError,
    "channels_not_held": ChannelsNotHeldError,
}
_BY_CATEGORY: dict[str, type[Error]] = {
    kind.category: kind
    for kind in (PipelineError, ArgumentError, UnsupportedError, LimitError, FileError, DeviceError)
}


def error_for(category: str, code: str, message: bytes) -> Error:
    """The exception for an error of the C++ library."""
    kind = _BY_CODE.get(code) or _BY_CATEGORY.get(category, InternalError)
    return kind(os.fsdecode(message))
