"""An oracle for jobs too large for brute force: z in fractions, and a full sort. Brute force vouches for it."""

from fractions import Fraction

from baselines.problem import UNDETERMINED, Answer, margins
from proofs.printed import influence


def solve(problem, questions):
    return [
        _answer(problem, question) if problem.determines(question.point) else UNDETERMINED for question in questions
    ]


def _answer(problem, question):
    z, before = influence(problem, question.point), problem.scores(question.point, {})
    several = problem.has_several_classes

    def targets(label):
        return tuple(Fraction(1 if label == c else -1) for c in range(len(before))) if several else (label,)

    labels = {new for others in problem.alternatives for new in others} | set(problem.labels)
    leads = {label: margins(before, targets(label)) for label in labels}
    ends, witnesses = {-1: [], 1: []}, []
    for rival, margin in enumerate(margins(before, before)):
        for sign in ends:
            best = [
                max((sign * z[row] * (leads[new][rival] - leads[old][rival]), -row, new) for new in others)
                for row, (old, others) in enumerate(zip(problem.labels, problem.alternatives, strict=True))
                if others
            ]
            moves = _within_caps(problem, [(gain, -row, new) for gain, row, new in sorted(best)[::-1] if gain > 0])
            ends[sign].append(margin + sign * sum(gain for gain, _, _ in moves[: problem.budget]))
            after, changes = before, {}
            for _, row, new in moves:
                changes[row] = new
                steps = zip(after, targets(new), targets(problem.labels[row]), strict=True)
                after = tuple(score + z[row] * (to - start) for score, to, start in steps)
                if question.is_changed(problem, before, after):
                    witnesses.append(changes)
                    break
    return Answer.of(problem, question, before, min(ends[-1]), min(ends[1]), min(witnesses, key=len, default=None))


def _within_caps(problem, moves):
    for cap in problem.caps:
        surplus = set([row for _, row, _ in moves if row in cap.rows][cap.budget :])
        moves = [move for move in moves if move[1] not in surplus]
    return moves
