import Verifier.Examples.Data
import Verifier.Theorems.Removal

/-! The worked example of the bounds beyond labels: without its third row, the fit goes from 13/15 to 7/6. -/

namespace Verifier.Examples

def threeRows : Ridge := ridge [[1], [2], [3]] [1]

theorem third_row_gone : (threeRows.without (· == 2)).IsFit (vec [1, 3, 2]) fun j => vec [13 / 15] j + vec [3 / 10] j := by
  decide +kernel

theorem third_row_drift : (1 - 3 / 5) ^ 2 * threeRows.inner (vec [3 / 10]) (vec [3 / 10]) ≤ (2 / 3) ^ 2 :=
  removal_bounds_drift third_row_gone (by decide +kernel) (by decide +kernel) (by decide +kernel)

theorem third_row_rise : dot 1 (vec [3]) (vec [3 / 10]) ≤ 28 / 25 :=
  Rat.le_trans (removal_bounds_score (p := vec [1 / 5]) (low := fun _ => -19 / 15) (high := fun _ => 19 / 15) (by decide +kernel)
    third_row_gone (by decide +kernel)) (by decide +kernel)

end Verifier.Examples
