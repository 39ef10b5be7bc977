"""Every failure that a user can meet. Each message says what happened and what to do about it."""


class WaysideError(Exception):
    """The root of all errors. `status` is the HTTP status that reports it."""

    status = 500


class InvalidInputError(WaysideError):
    """The request, file or setting is wrong; sending it again will not help."""

    status = 400


class NotLoggedInError(WaysideError):
    """No valid token or session came with the request."""

    status = 401


class ForbiddenError(WaysideError):
    """The caller's role does not allow this."""

    status = 403


class PurposeRequiredError(ForbiddenError):
    """The caller may see plates, but has not said why."""


class NotFoundError(WaysideError):
    """The named thing does not exist."""

    status = 404


class TooLargeError(WaysideError):
    """The input or the result is past a stated limit."""

    status = 413


class TransientError(WaysideError):
    """The same request may succeed after `retry_after_seconds`."""

    status = 503
    retry_after_seconds = 5


class BusyError(TransientError):
    """A queue is full."""

    status = 429
    retry_after_seconds = 1


class StoreError(TransientError):
    """The event store or the catalog failed."""


class FolderError(WaysideError):
    """The data folder cannot be opened."""
