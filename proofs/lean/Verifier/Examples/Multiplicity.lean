import Verifier.Examples.Data
import Verifier.Theorems.Box

/-! Each theorem about scores, the greedy algorithm and the box, applied to data that meets its hypotheses. -/

namespace Verifier.Examples

theorem singular_design_has_a_fit : ∃ θ, collinear.IsFit (vec [0, 1, 1, 3]) θ := fit_exists (by decide +kernel) _

theorem weighted_fit_is_best (other : Vec) :
    weighted.loss (vec [0, 1, 4]) (vec [1 / 3, 23 / 15]) ≤ weighted.loss (vec [0, 1, 4]) other :=
  fit_minimises_loss (by decide +kernel) (by decide +kernel) other

theorem weighted_score {θ : Vec} (fit : weighted.IsFit (vec [0, 1, 4]) θ) : dot 2 (vec [1, 3]) θ = 74 / 15 :=
  (score_is_linear (w := vec [-1 / 3, 7 / 15]) (by decide +kernel) fit).trans (by decide +kernel)

theorem singular_design_scores : collinear.Scores (vec [0, 1, 1, 3]) (vec [1, 4, 6]) (7 / 2) :=
  (scores_iff (w := vec [-1 / 2, 1 / 2, 0]) (by decide +kernel) (by decide +kernel)).mpr (by decide +kernel)

theorem singular_design_is_silent : collinear.Undetermined (vec [0, 1, 1, 3]) (vec [1, 4, 0]) :=
  undetermined_of_null_vector (v := vec [2, 1, -1]) (by decide +kernel) (by decide +kernel) (by decide +kernel) _

theorem half_a_flip_is_refused : ¬oneSided.Allows (vec [0, 1]) :=
  fun allowed => absurd (flips_are_real.mp allowed).1 (by decide +kernel)

theorem oneSided_range : oneSided.Encloses (-1) 3 ∧ oneSided.Reaches (-1) ∧ oneSided.Reaches 3 := by
  have range := And.intro (greedy_is_sound (q := oneSided) (w := vec [1]) (by decide +kernel) rfl (by decide +kernel))
    (greedy_is_tight (q := oneSided) (w := vec [1]) (by decide +kernel) rfl (by decide +kernel))
  rwa [show Greedy.lower _ _ _ _ = -1 by decide +kernel, show Greedy.upper _ _ _ _ = 3 by decide +kernel] at range

theorem tie_is_fragile : tie.Fragile := by
  have verdict := greedy_decides (q := tie) (w := vec [1 / 5, 0]) (by decide +kernel) rfl (by decide +kernel)
  rwa [if_pos (by decide +kernel)] at verdict

theorem tie_needs_one_flip : tie.FewestErrors (some 1) := by
  have fewest := fewest_errors_is_minimal (q := tie) (w := vec [1 / 5, 0]) (by decide +kernel) rfl (by decide +kernel)
  rwa [show Greedy.fewestErrors _ _ _ _ _ = some 1 by decide +kernel] at fewest

theorem tie_is_safe_without_errors : ¬(tie.withBudget 0).Fragile :=
  robust_excludes_fragile (fewest_errors_gives_verdict (q := tie.withBudget 0) (r := 1) tie_needs_one_flip)

/-- The three labels together can move the score by exactly 5/3. -/
def justWithin : Question :=
  { model := weighted, y := vec [0, 1, 4], errors := withinOne 1, x := vec [1, 3], rule := .tolerance (5 / 3) }

theorem justWithin_never_changes : justWithin.FewestErrors none := by
  have fewest := fewest_errors_is_minimal (q := justWithin) (w := vec [-1 / 3, 7 / 15]) (by decide +kernel) rfl
    (by decide +kernel)
  rwa [show Greedy.fewestErrors _ _ _ _ _ = none by decide +kernel] at fewest

/-- Two errors among gains of 5, 4 and 1, but only one in the first two rows. -/
theorem cap_holds_the_rise {y' : Vec}
    (allowed : Errors.Allows { withinOne 2 with caps := ⟨1, (· / 2), fun _ => 1⟩ } 3 (vec []) y') :
    dot 3 (vec [5, 4, 1]) y' ≤ 6 :=
  Rat.le_trans (prices_bound_the_rise (t := 0) (groupPrice := vec [4]) allowed (by decide +kernel) (by decide +kernel))
    (by decide +kernel)

def square : Ridge := ridge [[1, 1], [1, 2]] [0, 0]

def squareBox : Box := Greedy.box square (vec []) (withinOne 1) fun j => if j = 0 then vec [5, -3] else vec [-3, 2]

theorem squareBox_encloses : squareBox.Encloses square (vec []) (withinOne 1) :=
  box_encloses (by decide +kernel) rfl (by decide +kernel)

theorem no_box_is_smaller {other : Box} (encloses : other.Encloses square (vec []) (withinOne 1)) : 2 ≤ other.upper 0 :=
  Rat.le_trans (show 2 ≤ squareBox.upper 0 by decide +kernel)
    (box_is_tightest (by decide +kernel) rfl (by decide +kernel) (by decide +kernel) encloses 0 (by decide)).2

/-- The tightest box is not a tight prediction: it allows a score of 3 where the greatest is 1. -/
theorem box_is_loose : dot 2 (vec [1, 1]) (vec [2, -1]) ≤ squareBox.highest 2 (vec [1, 1]) ∧
    squareBox.highest 2 (vec [1, 1]) = 3 ∧ square.Solves (vec [2, -1]) (vec [1, 1]) ∧
    Greedy.upper 2 (withinOne 1) (square.influence (vec [2, -1])) (vec []) = 1 :=
  ⟨(box_bounds_scores (y' := vec [1, 0]) squareBox_encloses (by decide +kernel) (by decide +kernel) _).2, by decide +kernel⟩

end Verifier.Examples
