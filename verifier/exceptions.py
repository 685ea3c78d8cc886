"""The one error that bad input raises."""


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, the value and the remedy."""
