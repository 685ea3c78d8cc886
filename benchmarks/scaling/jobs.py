"""The command lines that are swept, and what each needs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.scaling.files import Sizes, write_cases, write_panel


@dataclass(frozen=True)
class Need:
    """The operations and the cells of the plain method. Only their ratios matter."""

    time: Callable[[Sizes], float]
    memory: Callable[[Sizes], float] = lambda s: (s.rows + s.decisions + s.width) * (s.width + s.classes)


def _fit(s: Sizes) -> float:
    return (s.rows + s.width) * s.width * (s.width + s.classes)


def _influences(s: Sizes) -> float:
    """A fit, and then each label's effect on each decision, against each rival."""
    return _fit(s) + s.decisions * (s.rows + s.width) * s.width * (s.classes - 1)


FIT = Need(_fit)
PASS = Need(_influences)
SEARCH = Need(lambda s: s.budget * _influences(s))
"""One pass for each error that is placed."""
REFITS = Need(lambda s: (s.budget + s.width) * _influences(s))
"""A refit for each decision besides."""
JOINT = Need(SEARCH.time, lambda s: s.rows * (s.width + s.decisions))
ABSORBED = Need(lambda s: PASS.time(replace(s, levels=0)), lambda s: PASS.memory(replace(s, levels=0)))
ABSORBED_REFITS = Need(lambda s: REFITS.time(replace(s, levels=0)), ABSORBED.memory)
COEFFICIENTS = Need(lambda s: _influences(replace(s, decisions=s.width)))
_READING = 1_000  # operations for one cell of text; a kernel's cost with few rows is mostly that
KERNEL = Need(
    lambda s: s.rows**2 * (s.rows / 6 + 2 * s.decisions * (s.classes - 1)) + s.rows * s.width * (s.rows + _READING),
    lambda s: s.rows * (s.rows + s.width + s.classes) + s.decisions * s.width,
)
RECORDS = Need(lambda s: s.decisions, lambda s: s.decisions)
PAIRS_OF_WAVES = Need(lambda s: s.waves**2 * s.rows * s.classes * s.levels, lambda s: s.waves**2 * s.rows * s.classes)
"""Each group is resampled and reported by itself."""


@dataclass(frozen=True)
class Job:
    name: str
    command: str
    need: Need
    sizes: tuple[str, ...] = ("rows", "columns", "decisions", "budget")
    base: Sizes = field(default_factory=Sizes)
    before: tuple[str, ...] = ()
    """Commands that make its input, and are not measured."""
    write: Callable[[Path, Sizes], None] = write_cases


_CLASSES, _AMOUNTS = "--label y --id id --drop amount,sex", "--label amount --id id --drop y,sex"
_CASES, _BUDGET = f"train.csv new.csv {_CLASSES}", "--budget {budget}"
_LABELS, _GROUPS = f"{_CASES} {_BUDGET}", "--group sex=f --against sex=m"
_PRICES = f"train.csv new.csv {_AMOUNTS} {_BUDGET} --delta 20% --epsilon 1%"
_LOGISTIC, _KERNEL = f"{_LABELS} --model logistic", f"{_LABELS} --model kernel-ridge"
_FIT, _PROVE = f"fit train.csv {_CLASSES} --save model.verifier", f"certify {_LABELS} --certificate proof"
_TABLE, _LEVELS = ("rows", "columns"), ("rows", "columns", "decisions", "budget", "levels")
_SEVERAL, _FEW = Sizes(classes=3), Sizes(decisions=4)

_LISTED = (
    Job("certify", f"certify {_LABELS} --by region", PASS, _LEVELS),
    Job("amounts", f"certify {_PRICES}", PASS),
    Job("logarithm", f"certify {_PRICES} --log-label", PASS),
    Job("least-squares", f"certify {_LABELS} --ridge 0", PASS, _LEVELS),
    Job("group-budgets", f"certify {_LABELS} --budget-by region --group-budget r0=1", PASS, _LEVELS),
    Job("box", f"certify {_LABELS} --method box", PASS),
    Job("verdicts", f"certify {_LABELS} --method verdicts", PASS),
    Job("absorb", f"certify {_LABELS} --absorb region", ABSORBED, _LEVELS),
    Job("absorb-spurious", f"certify {_CASES} --absorb region --errors spurious.toml", ABSORBED_REFITS, _LEVELS, _FEW),
    Job("rational", f"certify {_LABELS} --arithmetic rational", PASS),
    Job("witness", f"certify {_LABELS} --only {{rows}}", FIT, _TABLE),
    Job("report", f"certify {_LABELS} --by region --report report.html", PASS, _LEVELS),
    Job("random-errors", f"certify {_LABELS} --random-errors 1%", PASS),
    Job("classes", f"certify {_LABELS}", PASS, ("rows", "decisions", "classes"), _SEVERAL),
    Job("classes-box", f"certify {_LABELS} --method box", PASS, ("decisions", "classes"), _SEVERAL),
    Job("classes-curve", f"curve {_CASES}", PASS, ("decisions", "classes"), _SEVERAL),
    Job("classes-kernel", f"certify {_KERNEL}", KERNEL, ("classes",), Sizes(rows=500, classes=3)),
    Job("logistic", f"certify {_LOGISTIC}", REFITS),
    Job("logistic-curve", f"curve {_CASES} --model logistic", REFITS, (*_TABLE, "decisions"), _FEW),
    Job("kernel-ridge", f"certify {_KERNEL}", KERNEL, base=Sizes(rows=400)),
    *(
        Job(kind, f"certify {_CASES} --errors {kind}.toml", REFITS, base=_FEW)
        for kind in ("features", "missing", "spurious", "mixed")
    ),
    Job("together", f"together {_LABELS}", JOINT),
    Job("parity", f"parity {_LABELS} {_GROUPS}", JOINT),
    Job("fit", _FIT, FIT, _TABLE),
    Job("saved", f"certify model.verifier new.csv {_BUDGET}", PASS, _TABLE, before=(_FIT,)),
    Job("curve", f"curve {_CASES} --by region", PASS, (*_TABLE, "decisions", "levels")),
    Job("tune", f"tune {_LABELS}", PASS),
    Job("recheck", f"recheck {_LABELS} --count {{budget}}", JOINT),
    Job("coefficients", f"coefficients train.csv {_CLASSES} {_BUDGET}", COEFFICIENTS, (*_TABLE, "budget", "levels")),
    Job("gap", f"gap {_LABELS} {_GROUPS}", PASS),
    Job("contrast", f"contrast train.csv {_CLASSES} {_BUDGET} --category region=r0 --against region=r1", FIT, _TABLE),
    Job("certificate", _PROVE, PASS),
    Job("check", "check proof", PASS, before=(_PROVE,)),
    Job(
        "judge",
        f"judge train.csv new.csv claims.csv {_CLASSES} {_BUDGET}",
        PASS,
        before=(f"certify {_LABELS} --output claims.csv",),
    ),
    Job(
        "diff",
        "diff old.json new.json",
        RECORDS,
        ("decisions",),
        Sizes(decisions=200),
        (f"certify {_LABELS} --output old.json", f"certify {_LABELS} --ridge 9 --output new.json"),
    ),
    Job(
        "audit",
        "audit panel.csv --id id --time year --label y --carry-forward --pi 0.1 --by region",
        PAIRS_OF_WAVES,
        ("rows", "waves", "classes", "levels"),
        Sizes(rows=500),
        write=write_panel,
    ),
    Job("suspects", f"suspects train.csv {_CLASSES}", FIT, _TABLE),
)
JOBS = {job.name: job for job in _LISTED}
