"""Would this decision change if some of the training data were wrong?

The names listed here are the public interface. The subpackages are private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verifier.exceptions import InputError as InputError
from verifier.version import __version__ as __version__

if TYPE_CHECKING:
    from verifier.adapters.sklearn.entry import from_sklearn as from_sklearn
    from verifier.adapters.statsmodels.entry import from_statsmodels as from_statsmodels
    from verifier.api.errors import FeatureErrors as FeatureErrors
    from verifier.api.errors import LabelErrors as LabelErrors
    from verifier.api.errors import MissingRows as MissingRows
    from verifier.api.errors import SpuriousRows as SpuriousRows
    from verifier.api.model import Model as Model
    from verifier.api.model import fit as fit
    from verifier.api.model import load as load
    from verifier.api.parity import Parity as Parity
    from verifier.api.result import Result as Result
    from verifier.api.together import Together as Together
    from verifier.api.verified import with_verified as with_verified
    from verifier.certificate.writer import write_certificate as write_certificate
    from verifier.judging.judgement import Judgement as Judgement
    from verifier.judging.judgement import judge as judge
    from verifier.planning.curve import Curve as Curve
    from verifier.planning.curve import curve as curve
    from verifier.planning.recheck import Recheck as Recheck
    from verifier.planning.recheck import recheck as recheck
    from verifier.planning.remedies import remedy as remedy
    from verifier.planning.simulation import Simulation as Simulation
    from verifier.planning.simulation import simulate as simulate
    from verifier.planning.tune import Tuning as Tuning
    from verifier.planning.tune import tune as tune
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

# Imported on first use, so that `verifier --help` does not wait for NumPy and pandas.
_HOMES = {
    "LabelErrors": "api.errors",
    "FeatureErrors": "api.errors",
    "MissingRows": "api.errors",
    "SpuriousRows": "api.errors",
    "Model": "api.model",
    "Result": "api.result",
    "Together": "api.together",
    "Parity": "api.parity",
    "fit": "api.model",
    "load": "api.model",
    "from_sklearn": "adapters.sklearn.entry",
    "from_statsmodels": "adapters.statsmodels.entry",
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
    "Curve": "planning.curve",
    "curve": "planning.curve",
    "Tuning": "planning.tune",
    "tune": "planning.tune",
    "Recheck": "planning.recheck",
    "recheck": "planning.recheck",
    "remedy": "planning.remedies",
    "Simulation": "planning.simulation",
    "simulate": "planning.simulation",
    "judge": "judging.judgement",
    "Judgement": "judging.judgement",
    "with_verified": "api.verified",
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
