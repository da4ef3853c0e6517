"""What the core raises and warns of. Every message is one line meant for the user."""


class DaftganError(Exception):
    """A failure that the user can act on."""


class InputError(DaftganError, ValueError):
    """A photo, mask, prompt or option that cannot be used."""


class Cancelled(Exception):
    """The caller asked for the work to stop."""


class DaftganWarning(UserWarning):
    """The work was done, but not quite as asked."""
