import Verifier.Checker.Findings
import Verifier.Lemmas.Rise
import Verifier.Lemmas.Verdicts

/-! The checker's findings about a question are true. -/

namespace Verifier

structure Findings.Describe (found : Findings) (subject : Subject) : Prop where
  decision : ∀ d, found.decision = some d → subject.Decides d
  outcome : ∀ k o, found.outcome k = some o →
    subject.Measures k found.score o.lower o.upper ∧ if o.fragile then subject.Fragile k else subject.Robust k
  /-- The budget `rows` allows as much as any other. -/
  enough : subject.Robust found.rows → ∀ k, subject.Robust k

theorem Question.findings_describe {q : Question} {z : Vec} (valid : q.errors.Valid q.model.rows) (linear : q.Linear z) :
    (q.findings z).Describe (.question q) := by
  have scores := (linear q.y _).mpr rfl
  refine ⟨fun d h => ⟨_, scores, h⟩, fun k o h => ?_, Question.Robust.all⟩
  simp only [findings, bind, pure, Option.bind_eq_some_iff, Option.some.injEq] at h
  obtain ⟨fall, falls, rise, rises, rfl⟩ := h
  obtain ⟨⟨low, lowAllowed, lowScore⟩, lowest⟩ := Errors.rise_is_maximum valid falls q.y
  obtain ⟨⟨high, highAllowed, highScore⟩, highest⟩ := Errors.rise_is_maximum valid rises q.y
  simp only [neg_dot] at lowScore lowest
  have linear := linear.withBudget k
  have inside : ∀ y', (q.withBudget k).Allows y' →
      dot q.model.rows z q.y - fall ≤ dot q.model.rows z y' ∧ dot q.model.rows z y' ≤ dot q.model.rows z q.y + rise :=
    fun y' allowed => ⟨by have := lowest y' allowed; grind, highest y' allowed⟩
  have lower : (q.withBudget k).Reaches (dot q.model.rows z q.y - fall) :=
    (by grind : dot q.model.rows z low = dot q.model.rows z q.y - fall) ▸ linear.reaches lowAllowed
  have upper : (q.withBudget k).Reaches (dot q.model.rows z q.y + rise) := highScore ▸ linear.reaches highAllowed
  have encloses := linear.encloses_iff.mpr inside
  exact ⟨⟨scores, encloses, lower, upper⟩, Question.verdict_of_range (q := q.withBudget k) scores encloses lower upper⟩

end Verifier
