"""Would this decision change if some of the training data were wrong?

The names listed here are the public interface. The subpackages are private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verifier.exceptions import InputError as InputError

if TYPE_CHECKING:
    from verifier.multiplicity.label_errors import LabelErrors as LabelErrors
    from verifier.multiplicity.model import Model as Model
    from verifier.multiplicity.model import fit as fit
    from verifier.multiplicity.result import Result as Result

__version__ = "0.1.0"

# Imported on first use, so that `verifier --help` does not wait for NumPy and pandas.
_HOMES = {
    "LabelErrors": "multiplicity.label_errors",
    "Model": "multiplicity.model",
    "Result": "multiplicity.result",
    "fit": "multiplicity.model",
}

__all__ = ["InputError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'verifier' has no attribute {name!r}")
    return getattr(import_module(f"verifier.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
