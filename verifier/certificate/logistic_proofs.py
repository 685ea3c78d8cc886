"""Proofs for logistic regression. Each is tried on the checker, and one that it does not confirm is left out."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

import numpy as np

from verifier.certificate.cells import Json
from verifier.certificate.checker.logistic import FlipCase, FlipCover, LogisticProver, Stake
from verifier.certificate.checker.logistic_fit import LOGISTIC_BITS, Optimum
from verifier.certificate.checker.reading import Rejected
from verifier.certificate.logistic_regions import Chains, chains_for, regions_json
from verifier.certificate.proofs import Proved, Request, power_of_ten_above
from verifier.certificate.vectors import hex_vector, null_columns, null_vector
from verifier.core.arithmetic.exact import decimal_of
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.bounds import NEVER
from verifier.core.logistic.enumeration import MOST_DATASETS, MOST_WORK
from verifier.core.logistic.fit import LogisticFit
from verifier.core.logistic.flips import as_sets
from verifier.core.logistic.solver import LogisticSolver
from verifier.tables.text import count

_SPARE_BITS = 14
_USUAL_BITS, _AMPLE_BITS, _SMALL = 40, 96, 50_000  # a design with few products has ample bits at little cost
_SHORT, _FULL = 10, 17  # digits of a coefficient
_WIDENINGS = (1.0, 1.03)  # of first ends that the checker's rounding may have spoilt
_MOST_SCORES = 2_000_000  # datasets × claims, in a list of all datasets


def prove_logistic(request: Request) -> Proved | None:
    solver = request.answer.solver
    if not isinstance(solver, LogisticSolver):
        return None
    with np.errstate(all="ignore"):
        return _Proofs(request, solver).proved()


class _Proofs:
    """A line is one of the distinct claims that have a decision at stake."""

    def __init__(self, request: Request, solver: LogisticSolver) -> None:
        fit, answer = solver.fit, request.answer
        assert isinstance(fit, LogisticFit)
        assert fit.enclosed is not None
        self._request, self._solver, self._fit, self._start = request, solver, fit, fit.enclosed.coefficients
        self._bounds, self._places, self._done = answer.shown, request.places, 0
        singular = [] if fit.ridge else null_columns(fit.linear)
        self._evidence: Json = {
            "bits": _bits(fit),
            "pinned": [{"column": column, "null": self._null(singular.index(column))} for column in sorted(singular)],
            "coefficients": self._coefficients(self._start, _FULL),
            "witnesses": [],
            "covers": [],
        }
        stated = {"scope": "logistic", "tolerance": "0", "evidence": {"logistic": self._evidence}}
        self._prover = LogisticProver(request.read_back(stated))
        self._prover.prepare(lambda: None)
        self._proofs: list[Json] = []
        self._stakes: list[Stake] = []
        self._kept: list[list[FlipCase]] = []
        self._error = Fraction(0)
        rows = self._settle_scores()
        self._rows = np.array(rows, dtype=np.int64)
        vectors = fit.on_basis(answer.question.queries[self._rows]).values
        self._vectors: Floats = vectors * np.array([stake.margin.side for stake in self._stakes])[:, None]
        self._margins = np.array([float(min(stake.margin.room, 10**300)) for stake in self._stakes])
        self._wanted: Indices = np.minimum(self._bounds.fewest_lower[self._rows] - 1, len(self._places))
        self._safe = np.zeros(len(rows), dtype=np.int64)

    def proved(self) -> Proved:
        self._prover.keep_to_limits(int((self._bounds.fewest_upper[self._rows] < NEVER).sum()), [])
        self._find_witnesses()
        self._find_bounds()
        self._list_datasets()
        self._advance(2 * len(self._rows))
        tolerance = power_of_ten_above(2 * self._error)
        return Proved("logistic", ["logistic"], tolerance, {"logistic": self._evidence}, self._proofs, self._unproved())

    def _unproved(self) -> list[str]:
        claims = Counter(map(id, self._proofs))
        copies = np.array([claims[id(self._proofs[row])] for row in self._rows], dtype=np.int64)
        short = self._safe < self._wanted
        robust = self._bounds.fewest_lower[self._rows] > self._solver.budget
        unwitnessed = np.array([self._proofs[row]["witness"] is None for row in self._rows], dtype=bool)
        unwitnessed &= self._bounds.fewest_upper[self._rows] < NEVER
        lacking = {
            "robust verdict": short & robust,
            "fragile verdict": unwitnessed,
            "other bracket": short & ~robust & ~unwitnessed,
        }
        found = {noun: int(copies[lines].sum()) for noun, lines in lacking.items() if lines.any()}
        return [
            count(number, noun if len(found) > 1 else noun.removeprefix("other ")) for noun, number in found.items()
        ]

    def _settle_scores(self) -> list[int]:
        """Gives each claim a proof, as yet without a witness or a bound. Returns the first claim of each line."""
        answer, prover, bounds, rows = self._request.answer, self._prover, self._bounds, []
        shared: dict[object, Json] = {}
        for row, (subject, _, _) in enumerate(prover.question.subjects()):
            claimed = subject, bounds.fewest_lower[row], bounds.fewest_upper[row], repr(bounds.score[row])
            if subject.x is None:
                shared.setdefault(claimed, {"unseen": True})
            elif not bounds.determined[row]:
                which = int(self._fit.linear.violations(answer.question.queries[[row]].design())[0].argmax())
                shared.setdefault(claimed, {"null": self._null(which)})
            elif claimed not in shared:
                shared[claimed], x = {"witness": None, "safe": None}, prover.points.query(subject.x)
                odds = prover.odds(x)
                if math.isfinite(score := float(bounds.score[row])):
                    away = abs(decimal_of(score) - odds.computed) + prover.chance(odds)[1]
                    self._error = max(self._error, away + Fraction(1, 2**44))  # and a float's error in σ
                if bounds.fewest_lower[row] > 0 and (stake := prover.stake(subject, x, odds)[1]):
                    rows.append(row)
                    self._stakes.append(stake)
            self._proofs.append(shared[claimed])
        return rows

    def _find_witnesses(self) -> None:
        """Small ones that go far come first, since other claims may share them."""
        sizes, listed = self._bounds.fewest_upper[self._rows], self._evidence["witnesses"]
        fits: list[Optimum] = []
        moves = np.zeros((int((sizes < NEVER).sum()), len(self._start)))
        for line in np.lexsort((-self._margins, sizes))[: len(moves)].tolist():
            stake, proof = self._stakes[line], self._proofs[self._rows[line]]
            reached = moves[: len(fits)] @ self._vectors[line]
            if len(fits) and reached.max() > self._margins[line] and stake.changed_in(fits[reached.argmax()]):
                proof["witness"] = int(reached.argmax())
            else:
                rows = self._bounds.evidence[self._rows[line], 0].witness.tolist()
                [found] = self._refits([rows])
                for digits in (_SHORT, _FULL):
                    with suppress(Rejected):
                        value = {"flipped": self._placed(rows), "coefficients": self._coefficients(found, digits)}
                        if stake.changed_in(fit := self._prover.witness(value)[1]):
                            proof["witness"], moves[len(fits)] = len(fits), found - self._start
                            fits.append(fit)
                            listed.append(value)
                            break
            self._advance()

    def _find_bounds(self) -> None:
        """By the largest budget for all, and then by the smaller budgets that are nearest to what is claimed."""
        solver = self._solver
        ladder = solver.outer.ladder if self._wanted.any() else []
        for rung, budget in enumerate(filter(None, ladder)):
            short = self._safe < np.minimum(self._wanted, budget)
            if not len(lines := np.flatnonzero(short & ((self._wanted > budget // 2) | (rung == 0)))):
                continue
            robust, cover = (self._wanted >= budget) & (rung == 0), solver.outer.cover(budget)
            for chains in chains_for(cover, self._vectors[robust], self._margins[robust], lambda: self._advance(0)):
                if any(chains.chains):
                    self._use_bounds(chains, lines, budget if rung else max(budget, int(self._wanted.max())))
                if np.any(self._safe[robust]):
                    break

    def _use_bounds(self, chains: Chains, lines: Indices, budget: int) -> None:
        engine, extreme = chains.cover, self._placed(chains.cover.extreme)
        others = sorted(set(self._prover.flippable.slots).difference(extreme))
        owners, weighted = np.zeros(len(engine.points), dtype=np.int64), engine.points.of_row >= 0
        owners[engine.points.of_row[weighted]] = np.array(self._prover.points.point_of)[self._places][weighted]
        cases = []
        for flipped, case, chain in zip(engine.subsets, engine.cases, chains.chains, strict=True):
            fitted = {"coefficients": case and self._coefficients(case.centre.coefficients, _FULL)}
            choices = (fitted | regions_json(chain, owners, widening) for widening in _WIDENINGS)
            cases.append(self._case(flipped, choices, others, budget))
            if not cases[-1][1].regions:
                chain.clear()
        hints = chains.hints(self._vectors[lines], self._margins[lines])[0]
        self._use_cover(budget, extreme, cases, lines, hints)

    def _list_datasets(self) -> None:
        """For claims that the bound falls short of: every allowed dataset, or all those with the fewest flips."""
        if not len(lines := np.flatnonzero(self._safe < self._wanted)):
            return
        quota, (rows, width) = self._solver.flips.quota, self._fit.rows.values.shape
        most = max(1, min(MOST_DATASETS, MOST_WORK * 200 // (rows * (200 + width**2)), _MOST_SCORES // len(lines)))
        sets, budget = list(islice(quota.allowed_sets(), most + 1)), int(self._wanted[lines].max())
        budget = budget if len(sets) <= most else min(budget, len(sets[-1]) - 1)
        if not len(lines := lines[self._safe[lines] < budget]):
            return
        sets = [flipped for flipped in sets if len(flipped) <= budget]
        cases = []
        for flipped, found in zip(sets, self._refits(sets), strict=True):
            choice = {"coefficients": self._coefficients(found, _FULL), "ends": None, "regions": []}
            cases.append(self._case(flipped, [choice], [], budget))
        self._use_cover(budget, sorted(self._prover.flippable.slots), cases, lines, [[]] * len(lines))

    def _case(
        self, flipped: Sequence[int], choices: Iterable[Json], others: list[int], budget: int
    ) -> tuple[Json, FlipCase]:
        """The first of the choices that the checker confirms, or else a case that proves nothing."""

        def confirmed(choice: Json) -> tuple[Json, FlipCase]:
            case = FlipCase(value := {"flipped": self._placed(flipped), **choice}, self._prover.flippable)
            case.confirm(others, budget, self._prover.given, lambda: self._advance(0))
            return value, case

        for choice in choices:
            with suppress(Rejected):
                return confirmed(choice)
        return confirmed({"coefficients": None, "ends": None, "regions": []})

    def _use_cover(
        self,
        budget: int,
        extreme: list[int],
        cases: list[tuple[Json, FlipCase]],
        lines: Indices,
        hints: Sequence[Sequence[object]],
    ) -> None:
        """It is kept if it is within the format's limits, and proves more of some line than is proved already."""
        cover, listed = FlipCover(budget, extreme, [case for _, case in cases], self._prover.flippable), False
        try:
            self._prover.keep_to_limits(len(self._evidence["witnesses"]), [*self._kept, cover.cases])
        except Rejected:
            return
        for line, multipliers in zip(lines.tolist(), hints, strict=True):
            if (safe := cover.most_safe(self._stakes[line], multipliers, int(self._wanted[line]))) > self._safe[line]:
                proof = {"cover": len(self._evidence["covers"]), "flips": safe, "multipliers": multipliers}
                self._proofs[self._rows[line]]["safe"], self._safe[line], listed = proof, safe, True
            self._advance(int(not self._evidence["covers"]))
        if listed:
            self._kept.append(cover.cases)
            self._evidence["covers"].append(
                {"budget": budget, "extreme": extreme, "cases": [each for each, _ in cases]}
            )

    def _refits(self, sets: Sequence[Sequence[int]]) -> Floats:
        return self._fit.approx_refits(self._solver.flips.ones(as_sets(sets)), self._start)

    def _coefficients(self, on_basis: Floats, digits: int) -> list[str]:
        whole = np.zeros(self._fit.width)
        whole[self._fit.basis] = np.nan_to_num(on_basis)
        return [f"{value:.{digits}g}" for value in whole.tolist()]

    def _placed(self, rows: Sequence[int]) -> list[int]:
        return sorted(self._places[list(rows)].tolist())

    def _null(self, which: int) -> Json:
        return hex_vector(null_vector(self._fit.linear, which), len(self._places))

    def _advance(self, steps: int = 1) -> None:
        """A step is a witness, or a line's first bound."""
        total = int((self._bounds.fewest_upper[self._rows] < NEVER).sum() + (self._wanted > 0).sum())
        self._done = min(self._done + steps, total)
        if self._request.progress is not None and total:
            self._request.progress(self._done, total)


def _bits(fit: LogisticFit) -> int:
    """Enough that the checker's rounding is small beside the least curvature, in columns of size 1."""
    assert fit.enclosed is not None
    total = fit.weights.sum()
    sizes = np.maximum(np.abs(fit.rows.values[fit.weights > 0]).max(axis=0), np.sqrt(fit.penalty.mid / total))
    trace = total * np.square(sizes[:, None] * fit.enclosed.inverse.factor).sum()
    needed = np.ceil(np.log2(1 + 4 * len(sizes) * trace)) + _SPARE_BITS
    return int(np.clip(needed, _AMPLE_BITS if fit.grams.products < _SMALL else _USUAL_BITS, LOGISTIC_BITS[-1]))
