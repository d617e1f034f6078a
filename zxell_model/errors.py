"""Failures that a person can mend. Commands print their message without a traceback and exit with their status."""


class ZxellError(Exception):
    exit_status = 1


class BadInput(ZxellError):
    """A source file, a setting or an argument is wrong."""

    exit_status = 2


class Blocked(ZxellError):
    """A check failed, or the data is not what a check certified."""

    exit_status = 3
