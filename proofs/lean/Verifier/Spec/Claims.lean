import Verifier.Spec.Contest
import Verifier.Spec.Verdicts

/-! What it means for a claim in a certificate to be true. -/

namespace Verifier

/-- What a claim is about. -/
inductive Subject where
  /-- Two classes, an amount, a coefficient or another contrast. -/
  | question (q : Question)
  | contest (c : Contest)
  /-- A row with a category that training never saw. -/
  | unseen

namespace Subject

def Undetermined : Subject → Prop
  | question q => ∀ y, q.model.Undetermined y q.x
  | contest c => ∀ y, c.model.Undetermined y c.x
  | unseen => True

def Decides (decision : Nat) : Subject → Prop
  | question q => ∃ s, q.model.Scores q.y q.x s ∧ q.rule.decision s = some decision
  | contest c => c.Wins c.labels decision
  | unseen => False

/-- The true score, and the true ends of its range under the budget `k`. With several classes they are, for the winner:
its least margin now, the least that any margin can reach, and the least over rivals of that margin's maximum. -/
def Measures (k : Nat) (score lower upper : Rat) : Subject → Prop
  | question q => q.model.Scores q.y q.x score ∧ (q.withBudget k).Encloses lower upper ∧
      (q.withBudget k).Reaches lower ∧ (q.withBudget k).Reaches upper
  | contest c => ∃ a, c.Wins c.labels a ∧ IsLeast (fun s => ∃ b ∈ c.rivals a, c.Margin c.labels a b s) score ∧
      IsLeast (fun s => ∃ b ∈ c.rivals a, c.Reaches k a b s) lower ∧
      IsLeast (fun s => ∃ b ∈ c.rivals a, IsGreatest (c.Reaches k a b) s) upper
  | unseen => False

def Robust (k : Nat) : Subject → Prop
  | question q => (q.withBudget k).Robust
  | contest c => ∃ a, c.Wins c.labels a ∧ ∀ labels, c.Allows k labels → c.Wins labels a
  | unseen => False

def Fragile (k : Nat) : Subject → Prop
  | question q => (q.withBudget k).Fragile
  | contest c => ∃ a, c.Wins c.labels a ∧ ∃ b ∈ c.rivals a, ∃ s, c.Reaches k a b s ∧ beats a b s = false
  | unseen => False

end Subject

inductive Verdict where
  | robust | fragile | unknown
  deriving DecidableEq

inductive Fewest where
  | exact (r : Nat) | never | unknown
  deriving DecidableEq

/-- One entry of a certificate's `decisions`. A field that is `none` or `unknown` claims nothing. -/
structure Claim where
  budget : Nat
  tolerance : Rat := 0
  /-- The scope `exact`: the bounds are the ends of the range, and do not merely enclose it. -/
  tight : Bool := true
  undetermined : Bool := false
  decision : Option Nat := none
  score : Option Rat := none
  lower : Option Rat := none
  upper : Option Rat := none
  exactScore : Option Rat := none
  exactLower : Option Rat := none
  exactUpper : Option Rat := none
  verdict : Verdict := .unknown
  fewest : Fewest := .unknown
  /-- `fewest_errors_lower` and `fewest_errors_upper`. -/
  fewestLower : Option Nat := none
  fewestUpper : Option Nat := none

namespace Claim

def ScoreAgrees (c : Claim) (score : Rat) : Prop :=
  (∀ s ∈ c.score, (s - score).abs ≤ c.tolerance) ∧ ∀ s ∈ c.exactScore, s = score

def LowerAgrees (c : Claim) (lower : Rat) : Prop :=
  (∀ s ∈ c.lower, s ≤ lower ∧ (c.tight → lower - s ≤ c.tolerance)) ∧
    ∀ s ∈ c.exactLower, s ≤ lower ∧ (c.tight → s = lower)

def UpperAgrees (c : Claim) (upper : Rat) : Prop :=
  (∀ s ∈ c.upper, upper ≤ s ∧ (c.tight → s - upper ≤ c.tolerance)) ∧
    ∀ s ∈ c.exactUpper, upper ≤ s ∧ (c.tight → s = upper)

structure Holds (c : Claim) (subject : Subject) : Prop where
  undetermined : c.undetermined → subject.Undetermined
  decision : ∀ d ∈ c.decision, subject.Decides d
  numbers : ¬c.undetermined → ∃ score lower upper, subject.Measures c.budget score lower upper ∧
    c.ScoreAgrees score ∧ c.LowerAgrees lower ∧ c.UpperAgrees upper
  robust : c.verdict = .robust → subject.Robust c.budget
  fragile : c.verdict = .fragile → subject.Fragile c.budget
  fewest : ∀ r, c.fewest = .exact r → subject.Fragile r ∧ ∀ k < r, subject.Robust k
  never : c.fewest = .never → ∀ k, subject.Robust k
  fewestLower : ∀ a ∈ c.fewestLower, ∀ k < a, subject.Robust k
  fewestUpper : ∀ b ∈ c.fewestUpper, subject.Fragile b

end Claim
end Verifier
