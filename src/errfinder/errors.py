"""What errfinder raises when the fault is in what it was given."""


class UserError(Exception):
    """Input that errfinder cannot work with. The message is one line and names the cause."""
