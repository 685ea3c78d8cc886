import Verifier.Checker.Findings

/-! Checking one claim against its proof. -/

namespace Verifier

inductive Proof where
  /-- A w = x. -/
  | solution (w : Vec)
  /-- A v = 0 and x·v ≠ 0. -/
  | null (v : Vec)
  | unseen

instance (m : Ridge) : Decidable m.Valid := inferInstanceAs (Decidable (_ ∧ _))
instance (e : Errors) (n : Nat) : Decidable (e.Valid n) := inferInstanceAs (Decidable (∀ i < n, _))
instance (c : Claim) (s : Rat) : Decidable (c.ScoreAgrees s) := inferInstanceAs (Decidable (_ ∧ _))
instance (c : Claim) (s : Rat) : Decidable (c.LowerAgrees s) := inferInstanceAs (Decidable (_ ∧ _))
instance (c : Claim) (s : Rat) : Decidable (c.UpperAgrees s) := inferInstanceAs (Decidable (_ ∧ _))

def require (condition : Prop) [Decidable condition] (complaint : String) : Except String Unit :=
  if condition then .ok () else .error complaint

def need {α : Type} (complaint : String) : Option α → Except String α
  | some value => .ok value
  | none => .error complaint

/-- z = W X w, once A w = b is confirmed as Xᵀz + λP w = b. -/
def Ridge.confirm (m : Ridge) (w b : Vec) (complaint : String) : Except String (Memo (m.influence w)) := do
  require m.Valid "a weight or the penalty is negative"
  let z := Memo.of m.rows (m.influence w)
  require (∀ j < m.columns, (sum m.rows fun i => m.X i j * z.get i) + m.penalty j * w j = b j) complaint
  return z

def Ridge.confirmUndetermined (m : Ridge) (v x : Vec) : Except String Unit := do
  let _ ← m.confirm v (fun _ => 0) "its proof does not solve A v = 0"
  require (dot m.columns x v ≠ 0) "its proof has v·x = 0"

def Subject.findings (w : Vec) : Subject → Except String Findings
  | question q => do
    require (q.errors.Valid q.model.rows) "an interval of errors does not hold 0"
    let z ← q.model.confirm w q.x "its proof does not solve A w = x"
    return q.findings z.get
  | contest c => do
    let z ← c.model.confirm w c.x "its proof does not solve A w = x"
    need "there is no rival class" (c.findings z.get)
  | unseen => .error "a category was never seen in training"

def Findings.fragileAt (found : Findings) (k : Nat) : Option Bool := (found.outcome k).map (·.fragile)

def Findings.confirmsFewest (found : Findings) : Fewest → Bool
  | .exact r => found.fragileAt r == some true && (r == 0 || found.fragileAt (r - 1) == some false)
  | .never => found.fragileAt found.rows == some false
  | .unknown => true

def Claim.compare (c : Claim) (found : Findings) : Except String Unit := do
  require (∀ d ∈ c.decision, found.decision = some d) "its decision is wrong"
  require (c.ScoreAgrees found.score) "its score is wrong"
  let outcome ← need "the search for its range failed" (found.outcome c.budget)
  require (c.LowerAgrees outcome.lower) "its lower bound is wrong"
  require (c.UpperAgrees outcome.upper) "its upper bound is wrong"
  require (c.verdict = .robust → outcome.fragile = false) "it is fragile, not robust"
  require (c.verdict = .fragile → outcome.fragile = true) "it is robust, not fragile"
  require (found.confirmsFewest c.fewest) "its fewest_errors is wrong"

def Subject.confirmUndetermined : Subject → Proof → Except String Unit
  | question q, .null v => q.model.confirmUndetermined v q.x
  | contest c, .null v => c.model.confirmUndetermined v c.x
  | unseen, .unseen => .ok ()
  | _, _ => .error "its proof does not show that it is undetermined"

/-- Accepts, or names what is wrong. -/
def Claim.check (c : Claim) (subject : Subject) (proof : Proof) : Except String Unit :=
  if c.undetermined then do
    require (c.decision = none ∧ c.verdict = .unknown ∧ c.fewest = .unknown ∧
      [c.score, c.lower, c.upper, c.exactScore, c.exactLower, c.exactUpper].all Option.isNone)
      "it is undetermined, so it can state no decision, verdict or number"
    subject.confirmUndetermined proof
  else match proof with
    | .solution w => subject.findings w >>= c.compare
    | _ => .error "its proof is not a vector w"

end Verifier
