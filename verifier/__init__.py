"""Would this decision change if some of the training data were wrong?

The names listed here are the public interface. The subpackages are private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verifier.exceptions import InputError as InputError

if TYPE_CHECKING:
    from verifier.certificate.writer import write_certificate as write_certificate
    from verifier.multiplicity.beyond.declared import FeatureErrors as FeatureErrors
    from verifier.multiplicity.beyond.declared import MissingRows as MissingRows
    from verifier.multiplicity.beyond.declared import SpuriousRows as SpuriousRows
    from verifier.multiplicity.estimators.entry import from_sklearn as from_sklearn
    from verifier.multiplicity.label_errors import LabelErrors as LabelErrors
    from verifier.multiplicity.model import Model as Model
    from verifier.multiplicity.model import fit as fit
    from verifier.multiplicity.planning.curve import Curve as Curve
    from verifier.multiplicity.planning.curve import curve as curve
    from verifier.multiplicity.planning.recheck import Recheck as Recheck
    from verifier.multiplicity.planning.recheck import recheck as recheck
    from verifier.multiplicity.planning.remedies import remedy as remedy
    from verifier.multiplicity.planning.simulation import Simulation as Simulation
    from verifier.multiplicity.planning.simulation import simulate as simulate
    from verifier.multiplicity.planning.tune import Tuning as Tuning
    from verifier.multiplicity.planning.tune import tune as tune
    from verifier.multiplicity.planning.verified import with_verified as with_verified
    from verifier.multiplicity.result import Result as Result
    from verifier.report.html.entry import write_report as write_report
    from verifier.report.plots import plot as plot
    from verifier.temporal.audit import Audit as Audit
    from verifier.temporal.audit import audit as audit
    from verifier.temporal.completeness import completeness as completeness
    from verifier.temporal.confusion import Confusion as Confusion
    from verifier.temporal.expiry import expiry as expiry
    from verifier.temporal.fairness import fairness as fairness
    from verifier.temporal.panel import Panel as Panel
    from verifier.temporal.reliability import reliability as reliability
    from verifier.temporal.suspects import Suspects as Suspects
    from verifier.temporal.suspects import suspects as suspects

__version__ = "0.1.0"

# Imported on first use, so that `verifier --help` does not wait for NumPy and pandas.
_HOMES = {
    "LabelErrors": "multiplicity.label_errors",
    "FeatureErrors": "multiplicity.beyond.declared",
    "MissingRows": "multiplicity.beyond.declared",
    "SpuriousRows": "multiplicity.beyond.declared",
    "Model": "multiplicity.model",
    "Result": "multiplicity.result",
    "fit": "multiplicity.model",
    "from_sklearn": "multiplicity.estimators.entry",
    "Panel": "temporal.panel",
    "completeness": "temporal.completeness",
    "reliability": "temporal.reliability",
    "fairness": "temporal.fairness",
    "audit": "temporal.audit",
    "Audit": "temporal.audit",
    "expiry": "temporal.expiry",
    "suspects": "temporal.suspects",
    "Suspects": "temporal.suspects",
    "Confusion": "temporal.confusion",
    "write_certificate": "certificate.writer",
    "Curve": "multiplicity.planning.curve",
    "curve": "multiplicity.planning.curve",
    "Tuning": "multiplicity.planning.tune",
    "tune": "multiplicity.planning.tune",
    "Recheck": "multiplicity.planning.recheck",
    "recheck": "multiplicity.planning.recheck",
    "remedy": "multiplicity.planning.remedies",
    "Simulation": "multiplicity.planning.simulation",
    "simulate": "multiplicity.planning.simulation",
    "with_verified": "multiplicity.planning.verified",
    "write_report": "report.html.entry",
    "plot": "report.plots",
}

__all__ = ["InputError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'verifier' has no attribute {name!r}")
    return getattr(import_module(f"verifier.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
