"""A kernel from the user's arguments, and what results say about it."""

from __future__ import annotations

from typing import Any

import numpy as np

from verifier.core.arithmetic.exact import decimal_of, nearest_float
from verifier.core.kernel_ridge.fit import MOST_EXACT_POINTS, KernelFit
from verifier.core.kernel_ridge.kernel import KERNELS, Kernel
from verifier.core.queries import Queries
from verifier.exceptions import InputError
from verifier.tables.settings import setting_text, to_fraction, whole_number
from verifier.tables.text import quote

MOST_DEGREE = 20
_LEAST, _MOST = 1e-40, 1e40
_FAINT, _SAMPLED = 1e-3, 64

HELD_FIXED = (
    "The model is the kernel's values as computed in float64, which are the same in any batch and on any machine. "
    "The kernel and its settings are held fixed: the guarantee does not cover how wrong labels would have changed a "
    "tuned gamma."
)


def checked_kernel(name: object, gamma: object, degree: object, coef0: object, columns: int) -> Kernel:
    """None stands for scikit-learn's default, but for the kernel itself, which is then rbf."""
    found = next((each for each in KERNELS if isinstance(name, str) and name == each), None if name else "rbf")
    if found is None:
        raise InputError(f"The kernel is {quote(name)}. Choose {', '.join(KERNELS[:-1])} or {KERNELS[-1]}.")
    if not columns:
        raise InputError("Kernel ridge regression needs a feature, and the model has none. Give one.")
    scale = 1 / columns if gamma is None else nearest_float(to_fraction(gamma, "gamma"))
    if not _LEAST <= scale <= _MOST:
        raise InputError(f"gamma is {scale:g}. Give a positive number from 1e-40 to 1e40, such as {1 / columns:.2g}.")
    if found != "polynomial":
        refuse_settings(f"the polynomial kernel, not {found}", degree=degree, coef0=coef0)
        return Kernel(found, scale)
    offset = 1.0 if coef0 is None else nearest_float(to_fraction(coef0, "coef0"))
    if not 0 <= offset <= _MOST:
        raise InputError(
            f"coef0 is {offset:g}. Give a number from 0 to 1e40. Below 0 the polynomial is no kernel, and the fit "
            "need not exist."
        )
    return Kernel(found, scale, 3 if degree is None else whole_number(degree, "The degree", 1, MOST_DEGREE), offset + 0)


def refuse_settings(owner: str, **given: object) -> None:
    for name, value in given.items():
        if value is not None:
            raise InputError(f"{name}= (--{name}) is for {owner}. Choose that, or leave it out.")


def kernel_settings(kernel: Kernel) -> dict[str, Any]:
    """As plain JSON values, which `checked_kernel` takes in this order."""
    gamma, coef0 = (setting_text(decimal_of(value)) for value in (kernel.gamma, kernel.coef0))
    is_polynomial = kernel.name == "polynomial"
    return {
        "name": kernel.name,
        "gamma": gamma,
        "degree": kernel.degree if is_polynomial else None,
        "coef0": coef0 if is_polynomial else None,
    }


def why_no_score(kernel: Kernel) -> str:
    if kernel.name == "polynomial":
        return "its kernel values are beyond 1e48; check its numbers, or lower gamma or the degree"
    return (
        "it is so far from every training row that its kernel values are all below 1e-90; "
        "check its numbers, standardize the columns, or lower gamma"
    )


def remedy_for_close_call(fit: KernelFit) -> str | None:
    """None where exact arithmetic is to be had."""
    if fit.has_exact:
        return None
    return f"exact arithmetic is for at most {MOST_EXACT_POINTS} distinct rows, so move the limit or raise the penalty"


def on_reach(fit: KernelFit, queries: Queries) -> list[str]:
    """A caution, from an even sample of the cases, that the kernel is too narrow for the columns' units."""
    if fit.kernel.name == "polynomial" or not len(queries):
        return []
    sample = queries[:: -(-len(queries) // _SAMPLED)]
    if np.median(fit.values(sample).max(axis=1)) >= _FAINT:
        return []
    return [
        f"Most cases are far from every training row, with no kernel value above {_FAINT:g}, so they score about 0 "
        "whatever the labels are. Standardize the columns, or lower gamma."
    ]
