"""What only the files know about an error model. The model itself has just masks and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifier.tables.conditions import Condition
from verifier.tables.spelling import Mask


@dataclass(frozen=True)
class ErrorScope:
    """`budget` and the file of `suspects` are as typed. `listed` marks the training rows that are in that file."""

    kind: str = "labels"
    budget: str = ""
    conditions: Sequence[Condition] = ()
    budget_by: str | None = None
    suspects: str | None = None
    delta_by: str | None = None
    listed: Mask | None = None

    @property
    def where(self) -> list[str]:
        return list(map(str, self.conditions))


def lone_labels(scopes: Sequence[ErrorScope]) -> ErrorScope:
    """The scope of label errors that stand alone, which the formats give among the other settings; or an empty one."""
    return scopes[0] if [scope.kind for scope in scopes] == ["labels"] else ErrorScope()
