import Verifier.Checker.Findings
import Verifier.Checker.Inverse

/-! Checking one claim against its proof. -/

namespace Verifier

inductive Proof (m : Ridge) where
  /-- A w = x. -/
  | solution (w : Vec)
  /-- `bound` is H, which no allowed target may pass in size. -/
  | rounded (inverse : Inverse m) (bound : Rat)
  /-- A v = 0 and x·v ≠ 0. -/
  | null (v : Vec)
  | unseen

/-- The subject is about the model `m`, so that one confirmed inverse can serve many claims. -/
def Subject.Uses (m : Ridge) : Subject → Prop
  | question q => q.model = m
  | contest c => c.model = m
  | unseen => True

instance (e : Errors) (n : Nat) : Decidable (e.Valid n) := inferInstanceAs (Decidable (∀ i < n, _))
instance (c : Claim) (s : Rat) : Decidable (c.ScoreAgrees s) := inferInstanceAs (Decidable (_ ∧ _))
instance (c : Claim) (s : Rat) : Decidable (c.LowerAgrees s) := inferInstanceAs (Decidable (_ ∧ _))
instance (c : Claim) (s : Rat) : Decidable (c.UpperAgrees s) := inferInstanceAs (Decidable (_ ∧ _))

/-- z = W X w, once A w = b is confirmed as Xᵀz + λP w = b. -/
def Ridge.confirm (m : Ridge) (w b : Vec) (complaint : String) : Except String (Memo (m.influence w)) := do
  require m.Valid "a weight or the penalty is negative"
  let z := Memo.of m.rows (m.influence w)
  require (∀ j < m.columns, (sum m.rows fun i => m.X i j * z.get i) + m.penalty j * w j = b j) complaint
  return z

def Ridge.confirmUndetermined (m : Ridge) (v x : Vec) : Except String Unit := do
  let _ ← m.confirm v (fun _ => 0) "its proof does not solve A v = 0"
  require (dot m.columns x v ≠ 0) "its proof has v·x = 0"

/-- `Bounded H` must say that no target in question is larger than H. Only a rounded proof needs it. -/
def Proof.estimate {m : Ridge} (x : Vec) (Bounded : Rat → Prop) [DecidablePred Bounded] : Proof m → Except String Estimate
  | solution w => return { z := (← m.confirm w x "its proof does not solve A w = x").get, radius := 0 }
  | rounded inverse bound => do
    require (0 ≤ bound ∧ Bounded bound) "a target is larger than its bound"
    inverse.estimate x bound
  | _ => .error "its proof gives no score"

abbrev Question.Bounded (q : Question) (bound : Rat) : Prop := ∀ i < q.model.rows,
  (q.y i).abs ≤ bound ∧ (q.errors.eligible i → -bound ≤ q.y i + q.errors.low i ∧ q.y i + q.errors.high i ≤ bound)

def Subject.findings {m : Ridge} (proof : Proof m) : Subject → Except String Findings
  | question q => do
    require (q.errors.Valid q.model.rows) "an interval of errors does not hold 0"
    let found ← proof.estimate q.x q.Bounded
    need "its decision is too near a tie for a rounded proof" (q.findings found.z found.radius)
  | contest c => do
    let found ← proof.estimate c.x (2 ≤ ·)
    need "no class is sure to win" (c.findings found.z found.radius)
  | unseen => .error "a category was never seen in training"

def Findings.fragileAt (found : Findings) (k : Nat) : Option Bool := (found.outcome k).bind (·.fragile)

def Findings.confirmsFewest (found : Findings) : Fewest → Bool
  | .exact r => found.fragileAt r == some true && (r == 0 || found.fragileAt (r - 1) == some false)
  | .never => found.fragileAt found.rows == some false
  | .unknown => true

/-- A number must agree with both ends of the radius, and so with every value between. -/
def Claim.compare (c : Claim) (found : Findings) : Except String Unit := do
  require (∀ d ∈ c.decision, found.decision = some d) "its decision is wrong"
  let δ := found.radius
  require (c.ScoreAgrees (found.score - δ) ∧ c.ScoreAgrees (found.score + δ)) "its score is not confirmed"
  let outcome ← need "the search for its range failed" (found.outcome c.budget)
  require (c.LowerAgrees (outcome.lower - δ) ∧ c.LowerAgrees (outcome.lower + δ)) "its lower bound is not confirmed"
  require (c.UpperAgrees (outcome.upper - δ) ∧ c.UpperAgrees (outcome.upper + δ)) "its upper bound is not confirmed"
  require (c.verdict = .robust → outcome.fragile = some false) "it is not shown to be robust"
  require (c.verdict = .fragile → outcome.fragile = some true) "it is not shown to be fragile"
  require (found.confirmsFewest c.fewest) "its fewest_errors is not confirmed"
  require (c.fewestLower.all fun a => c.fewest = .exact a || found.fragileAt (a - 1) == some false)
    "its fewest_errors_lower is not confirmed"
  require (c.fewestUpper.all fun b => c.fewest = .exact b || found.fragileAt b == some true)
    "its fewest_errors_upper is not confirmed"

def Subject.confirmUndetermined {m : Ridge} : Subject → Proof m → Except String Unit
  | question q, .null v => q.model.confirmUndetermined v q.x
  | contest c, .null v => c.model.confirmUndetermined v c.x
  | unseen, .unseen => .ok ()
  | _, _ => .error "its proof does not show that it is undetermined"

/-- Accepts, or names what is wrong. -/
def Claim.check {m : Ridge} (c : Claim) (subject : Subject) (proof : Proof m) : Except String Unit :=
  if c.undetermined then do
    require (c.decision = none ∧ c.verdict = .unknown ∧ c.fewest = .unknown ∧ c.fewestLower = none ∧ c.fewestUpper = none ∧
      [c.score, c.lower, c.upper, c.exactScore, c.exactLower, c.exactUpper].all Option.isNone)
      "it is undetermined, so it can state no decision, verdict or number"
    subject.confirmUndetermined proof
  else subject.findings proof >>= c.compare

end Verifier
