"""The checker, in parts. It uses only the standard library, and nothing else of this package.

`assembly` joins the parts that a certificate needs into its check.py. So parts import each other only as
`from .part import name`, and no two define the same name. A part for a kind of proof enters itself in `PROVERS`.
"""

from . import additions, kernel, labels, logarithms, logistic, noise, parity, refits, rounded, together, verdicts

__all__ = [
    "additions",
    "kernel",
    "labels",
    "logarithms",
    "logistic",
    "noise",
    "parity",
    "refits",
    "rounded",
    "together",
    "verdicts",
]
