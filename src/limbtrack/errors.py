"""Errors and warnings that a user can act on."""

import warnings


class InputError(Exception):
    """Input that the user can mend. The message names the file or entry, and the cause."""


class InputWarning(UserWarning):
    """Something that the user should know, though the work goes on."""


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)
