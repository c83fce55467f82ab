"""The library's errors, each also the built-in exception that Python code expects."""

import errno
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


class LimitError(Error, ValueError):
    category = "limit"


class OutOfMemoryError(Error, MemoryError):
    category = "limit"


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


# The first that fits the category, and whose words are in the message.
_CHOICES: list[tuple[type[Error], str]] = [
    (MissingFileError, os.strerror(errno.ENOENT)),
    (ForbiddenFileError, os.strerror(errno.EACCES)),
    *((DiskFullError, os.strerror(code)) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    (OutOfMemoryError, "out of memory"),
    (PipelineError, ""),
    (ArgumentError, ""),
    (UnsupportedError, ""),
    (LimitError, ""),
    (FileError, ""),
    (DeviceError, ""),
]


def error_for(category: str, what: bytes) -> Error:
    """The exception for an error of the C++ library."""
    message = os.fsdecode(what)
    fitting = (kind for kind, words in _CHOICES if kind.category == category and words in message)
    return next(fitting, InternalError)(message)
