"""What the package raises."""

import enum


class Status(enum.IntEnum):
    """The failures of ingot_status, in ingot/runtime.h."""

    INVALID_ARGUMENT = 1
    SYSTEM_ERROR = 2
    BAD_DATA = 3
    UNSUPPORTED = 4
    OUT_OF_MEMORY = 5
    DEVICE_ERROR = 6
    BAD_INDEX = 7
    BUSY = 8
    BAD_VALUE = 9
    BAD_SHAPE = 10
    OUTPUT_TOO_SMALL = 11


class Error(Exception):
    """Any failure of Ingot's. `status` is a `Status`, or a number that a newer runtime added."""

    def __init__(self, message: str, status: int = Status.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.status = status


class CompileError(Error):
    """ingot-compile refused the model, or with `INVALID_ARGUMENT` its flags."""
