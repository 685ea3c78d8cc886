"""The two searches, as the core takes them. Their kernels are loaded only when a joint question needs them."""

from collections.abc import Sequence

from verifier.core.arithmetic.numbers import Indices
from verifier.core.joint.bound import Events, Multipliers
from verifier.core.joint.choices import Choices


class JointSearch:
    def multipliers(self, events: Events, choices: Choices, goal: int | None) -> Multipliers:
        from verifier.search.joint.multipliers import find_multipliers

        return find_multipliers(events, choices, goal)

    def moves(self, events: Events, choices: Choices, starts: Sequence[Indices], *, thorough: bool) -> Indices:
        from verifier.search.joint.witnesses import find_moves

        return find_moves(events, choices, starts, thorough=thorough)
