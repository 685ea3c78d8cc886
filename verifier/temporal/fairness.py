"""Definition 3: fairness needs completeness and reliability. They are necessary and not sufficient."""

from dataclasses import dataclass
from typing import Literal

from verifier.temporal.completeness import Completeness, LabelSets, completeness
from verifier.temporal.panel import Panel
from verifier.temporal.reliability import Reliability, reliability
from verifier.temporal.times import Time

FairnessVerdict = Literal["necessary conditions hold", "fails", "unknown"]


@dataclass(frozen=True)
class Bias:
    """A kind of bias from section 6 of "Data quality dimensions for fair AI", and why the failure matches it."""

    kind: str
    explanation: str


@dataclass(frozen=True, eq=False)
class FairnessEvidence:
    completeness: Completeness
    reliability: Reliability
    biases: tuple[Bias, ...]


@dataclass(frozen=True, eq=False)
class Fairness:
    verdict: FairnessVerdict
    reason: str
    evidence: FairnessEvidence

    @property
    def rests_on(self) -> int:
        """The people behind the best supported failure, or else behind the less supported condition."""
        parts = self.evidence.completeness, self.evidence.reliability
        failed = [part.rests_on for part in parts if part.verdict == "fails"]
        return max(failed) if failed else min(part.rests_on for part in parts)


_EXCLUSION = Bias(
    "exclusion bias",
    "The label set leaves some people out. It can follow from time interval bias: sampling too short a period.",
)
_EMERGENT = Bias("emergent bias", "A missing label appeared only after the first time: the population has changed.")
_CHRONOLOGICAL = Bias(
    "chronological bias",
    "The labels do not describe people equally well at both times. It shows as misclassification bias.",
)


def fairness(panel: Panel, label_sets: LabelSets, pi: object, metric: str = "overall") -> Fairness:
    """Whether the necessary conditions of fairness fail or hold. No verdict says that they are enough."""
    return judge_fairness(completeness(panel, label_sets), reliability(panel, pi, metric), panel.times[0])


def judge_fairness(complete: Completeness, reliable: Reliability, start: Time) -> Fairness:
    biases = []
    if complete.verdict == "fails":
        biases.append(_EXCLUSION)
        first_seen = complete.evidence.first_seen
        if any(first_seen[missing.label] != start for missing in complete.evidence.missing_labels):
            biases.append(_EMERGENT)
    if reliable.verdict == "fails":
        biases.append(_CHRONOLOGICAL)
    evidence = FairnessEvidence(complete, reliable, tuple(biases))

    verdicts = {"completeness": complete.verdict, "reliability": reliable.verdict}
    if failed := [name for name, verdict in verdicts.items() if verdict == "fails"]:
        return Fairness("fails", f"{' and '.join(failed)} {'fails' if len(failed) == 1 else 'fail'}", evidence)
    if doubted := [name for name, verdict in verdicts.items() if verdict == "unknown"]:
        return Fairness("unknown", f"{' and '.join(doubted)} {'is' if len(doubted) == 1 else 'are'} unknown", evidence)
    return Fairness("necessary conditions hold", "completeness and reliability hold, which is not sufficient", evidence)
