import Verifier.Theorems.Greedy

/-! Theorem A.2 of "The Dataset Multiplicity Problem", for the corrected algorithm. -/

namespace Verifier

variable {m : Ridge} {e : Errors} {y : Vec}

section
variable {inverse : Nat → Vec} (errors : e.Valid m.rows) (uncapped : e.caps.groups = 0)
  (solved : ∀ j < m.columns, m.Solves (inverse j) (unit j))
include errors uncapped solved

/-- The box holds every fit to every allowed dataset. -/
theorem box_encloses : (Greedy.box m y e inverse).Encloses m y e := fun y' θ allowed fit j hj => by
  rw [← dot_unit (f := θ) hj, score_is_linear (solved j hj) fit]
  exact ⟨Greedy.lower_le errors uncapped allowed, Greedy.le_upper errors uncapped allowed⟩

/-- Any box that holds them all contains this one. -/
theorem box_is_tightest (valid : m.Valid) {other : Box} (encloses : other.Encloses m y e) :
    ∀ j < m.columns, other.lower j ≤ (Greedy.box m y e inverse).lower j ∧
      (Greedy.box m y e inverse).upper j ≤ other.upper j := fun j hj => by
  let q : Question := { model := m, y, errors := e, x := unit j, rule := .sign 0 }
  have inside {s : Rat} : q.Reaches s → other.lower j ≤ s ∧ s ≤ other.upper j := fun ⟨y', allowed, ⟨θ, fit⟩, all⟩ =>
    (dot_unit hj).symm.trans (all θ fit) ▸ encloses y' θ allowed fit j hj
  have tight := greedy_is_tight (q := q) ⟨valid, errors⟩ uncapped (solved j hj)
  exact ⟨(inside tight.1).1, (inside tight.2).2⟩

end

/-- Interval arithmetic on an enclosing box bounds the score of any `x`. The bounds need not be reached. -/
theorem box_bounds_scores {box : Box} {y' θ : Vec} (encloses : box.Encloses m y e) (allowed : e.Allows m.rows y y')
    (fit : m.IsFit y' θ) (x : Vec) :
    box.lowest m.columns x ≤ dot m.columns x θ ∧ dot m.columns x θ ≤ box.highest m.columns x := by
  constructor <;> refine sum_le fun j hj => ?_ <;>
    grind [mul_between (x j) (encloses y' θ allowed fit j hj).1 (encloses y' θ allowed fit j hj).2]

end Verifier
