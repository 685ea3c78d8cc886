"""The most decisions that one allowed set of wrong labels changes."""

from dataclasses import dataclass

import numpy as np

from verifier.core.joint.decisions import Cut, JointDecisions, Witness


@dataclass(frozen=True)
class MostChanged:
    """`witness` changes `attained` of the counted decisions, and no allowed dataset changes more than `upper`."""

    attained: int
    upper: int
    witness: Witness
    cut: Cut | None
    """What proves `upper`, apart from the unknown decisions. None if every dataset was refitted."""


def most_changed(joint: JointDecisions) -> MostChanged:  # J6, J9
    weights, cut = (joint.counted & ~joint.unknown).astype(np.int64), None
    if joint.exhausts(joint.budget):
        upper = int(joint.found.most(joint.merged(weights)).max())
    else:
        joint.attempt(weights, joint.budget)
        cut = joint.cut(weights, joint.budget)
        upper = cut.upper
    witness = joint.witness(int(joint.found.least(joint.merged(weights)).argmax()))
    unknown = int(joint.unknown.sum()) if joint.budget else 0
    return MostChanged(int(witness.changed.sum()), upper + unknown, witness, cut)
