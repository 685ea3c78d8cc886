"""What a certificate's claims are about, and what each kind of proof provides."""

from collections.abc import Callable
from typing import Any, ClassVar

from .claims import Claim, Finding
from .errors import KINDS
from .model import Model
from .question import Question, Subject
from .reading import Table, at, choice, need, number, typed


class Setting:
    """The model, the errors and the question. The features' numbers are read when they are first needed."""

    def __init__(self, top: dict[str, Any], train: Table, decisions: Table) -> None:
        self.top, self.train, self.decisions, self.version = top, train, decisions, top["version"]
        scopes = [name for name, prover in PROVERS.items() if self.version >= prover.SINCE_VERSION]
        self.scope = choice(top["scope"], scopes, "for this checker, scope")
        self.evidence = typed(top.get("evidence", {}), dict, "evidence")
        with at("model"):
            self.model = Model(top["model"], train, PROVERS[self.scope].FAMILY)
        with at("errors"):
            entries = [typed(entry, dict, "an entry") for entry in typed(top["errors"], list, "errors")]
            self.kinds = [choice(entry.get("kind"), list(KINDS), "kind") for entry in entries]
            need(entries and self.kinds.count("labels") <= 1, "there must be an entry, and at most one for labels")
            self.errors = [KINDS[entry["kind"]](entry, self.model) for entry in entries]
        with at("question"):
            self.question = PROVERS[self.scope].QUESTION_TYPE(top["question"], self.model, decisions, self.version)
        with at("tolerance"):
            self.tolerance = number(top["tolerance"])
            need(self.tolerance >= 0, "it must be at least 0")


class Prover:
    """One kind of proof. Constructing one reads its entries of `evidence`, and rejects a setting that it cannot prove.

    Whatever it can neither prove nor refute, it returns as a `Finding` that is not vouched for, or names in `caveats`.
    """

    FAMILY: ClassVar[str] = "ridge"
    QUESTION_TYPE: ClassVar[type[Question]] = Question
    SINCE_VERSION: ClassVar[int] = 2
    REQUIRED: ClassVar[tuple[str, ...]] = ("score", "lower", "upper")
    OPTIONAL: ClassVar[tuple[str, ...]] = ()
    IS_JOINT: ClassVar[bool] = False  # whether it proves the field `joint`
    steps = 0  # how often `prepare` advances
    outcome = ""  # for the last line, where the `conclusions` matter more than the counts of verdicts

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def prepare(self, advance: Callable[[], None]) -> None:
        """Confirm what all claims share."""

    def judge(self, proof: dict[str, Any], subject: Subject) -> Callable[[Claim], Finding]:
        """Confirm a proof. Returns what proves each claim that has this proof and this subject, whose x is not None."""
        raise NotImplementedError

    def conclusions(self) -> list[Finding]:
        """Prove what is claimed of all the decisions together, once each has been judged."""
        return []

    def caveats(self) -> list[str]:
        """What may be false in a certificate that is accepted, in sentences."""
        return []


PROVERS: dict[str, type[Prover]] = {}  # by `scope`
