"""`python -m proofs.judged`: Algorithms 2 and 3 as printed, treated as another certifier and put before `judge`."""

from collections.abc import Iterable

import pandas as pd

import verifier
from baselines import engine
from baselines.instances import Instance
from proofs import theorems


def algorithm_2(instance: Instance) -> verifier.Judgement:
    lower, upper = theorems.printed_range(instance)
    return verifier.judge(engine.certify(instance), {"id": [0], "lower": [lower], "upper": [upper]})


def algorithm_3(instance: Instance) -> verifier.Judgement:
    model, box = engine.fit(instance), theorems.printed_box(instance)
    claims = pd.DataFrame(box, columns=["lower", "upper"]).assign(id=model.coefficient_names)
    return verifier.judge(model.coefficients(verifier.LabelErrors(**instance.errors)), claims)


def tally(judgements: Iterable[verifier.Judgement]) -> dict[str, int]:
    """A range is loose if it is sound, and an end is proved to have slack."""
    frame = pd.concat([judgement.to_frame() for judgement in judgements])
    confirmed, has_slack = frame["outcome"] == "confirmed", frame[["lower_slack", "upper_slack"]].max(axis=1) > 0
    counts = {"sound and tight": confirmed & ~has_slack, "sound but loose": confirmed & has_slack}
    counts |= {outcome: frame["outcome"] == outcome for outcome in ("refuted", "undecided")}
    return {"ranges": len(frame)} | {name: int(chosen.sum()) for name, chosen in counts.items()}


def main() -> None:
    instances = list(theorems.in_the_papers_setting())
    print(f'The algorithms of "The Dataset Multiplicity Problem" as printed, on {len(instances)} random problems.\n')
    judged = {"Algorithm 2": algorithm_2, "Algorithm 3": algorithm_3}
    print(pd.DataFrame({name: tally(map(run, instances)) for name, run in judged.items()}).T.to_string())


if __name__ == "__main__":
    main()
