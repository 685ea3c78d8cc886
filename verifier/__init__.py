"""Would this decision change if some of the training data were wrong?

The names listed here are the public interface. The subpackages are private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verifier.exceptions import InputError as InputError

if TYPE_CHECKING:
    pass

__version__ = "0.1.0"

# Imported on first use, so that `verifier --help` does not wait for NumPy and pandas.
_HOMES: dict[str, str] = {}

__all__ = ["InputError"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'verifier' has no attribute {name!r}")
    return getattr(import_module(f"verifier.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
