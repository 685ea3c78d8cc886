/-! Steps of a check that either pass or say what is wrong. -/

namespace Verifier

def require (condition : Prop) [Decidable condition] (complaint : String) : Except String Unit :=
  if condition then .ok () else .error complaint

/-- The same, and keeps the proof. -/
def establish (condition : Prop) [Decidable condition] (complaint : String) : Except String (PLift condition) :=
  if h : condition then .ok ⟨h⟩ else .error complaint

def need {α : Type} (complaint : String) : Option α → Except String α
  | some value => .ok value
  | none => .error complaint

@[simp] theorem bind_eq_ok {ε α β : Type} {x : Except ε α} {f : α → Except ε β} {b : β} :
    x >>= f = .ok b ↔ ∃ a, x = .ok a ∧ f a = .ok b := by
  cases x <;> simp [bind, Except.bind]

@[simp] theorem pure_eq_ok {ε α : Type} {a b : α} : (pure a : Except ε α) = .ok b ↔ a = b := by simp [pure, Except.pure]

@[simp] theorem require_eq_ok {p : Prop} [Decidable p] {complaint : String} {u : Unit} :
    require p complaint = .ok u ↔ p := by
  unfold require; split <;> simp [*]

@[simp] theorem need_eq_ok {α : Type} {complaint : String} {x : Option α} {a : α} :
    need complaint x = .ok a ↔ x = some a := by
  cases x <;> simp [need]

end Verifier
