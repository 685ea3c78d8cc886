"""Training rows in the reason for an unknown verdict, and such a reason without them."""

import re

from verifier.api.answer import Answer
from verifier.api.per_row import id_texts
from verifier.core.arithmetic.numbers import Indices

MOST_NAMED = 5


def named_rows(answer: Answer, rows: Indices) -> str:
    names = id_texts(answer.fitted.ids[rows[:MOST_NAMED]]).tolist()
    names += [f"{len(rows) - len(names):,} more"] * (len(rows) > len(names))
    listed = f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
    return f"training row{'s' * (len(rows) > 1)} {listed}"


def anonymous_reason(reason: str) -> str:
    """One that names training rows is cut back to its cause."""
    return re.split("; |, because ", reason)[0] if "training row" in reason else reason
