import Verifier.Reader.Errors

/-! Vectors, and a certificate's `evidence.inverse`. -/

namespace Verifier.Reader

def vector (size : Nat) (json : Json) : Read (Array Rat) := do
  json.only ["numerators", "denominator"]
  let numerators ← json.field "numerators" (Json.each (·.text >>= hexadecimal))
  let denominator ← json.field "denominator" (·.text >>= hexadecimal)
  require (numerators.size = size ∧ 0 < denominator) "a vector has the wrong length, or no positive denominator"
  return numerators.map (Rat.divInt · denominator)

/-- The format lists only the kept columns. Here a pinned column gets the scale 0 and a row of zeros. -/
def evidence (size : Nat) (json : Json) : Read Evidence := do
  json.only ["pinned", "exponents", "factor", "bits"]
  require (size ≤ 2000) "there are too many columns"
  let (pinned, nulls) := Array.unzip <| ← json.field "pinned" <| Json.each fun entry => do
    entry.only ["column", "null"]
    return (← entry.field "column" Json.count, ← entry.field "null" (vector size))
  require (pinned.toList.Pairwise (· < ·) ∧ pinned.all (· < size)) "the pinned columns must be increasing columns of the design"
  let kept := (Array.range size).filter (!pinned.contains ·)
  let exponents ← json.field "exponents" (Json.each (Json.integer 2000))
  let factor ← json.field "factor" (Json.each (Json.each (Json.integer (10 ^ 18 - 1))))
  require (exponents.size = kept.size ∧ factor.map (·.size) = (Array.range kept.size).map (kept.size - ·))
    "the exponents or the factor have the wrong shape"
  let bits ← json.field "bits" Json.count
  require (1 ≤ bits ∧ bits ≤ 512) "bits must be from 1 to 512"
  let places := (Array.range size).map kept.idxOf?
  let scales : Array Rat := places.map (·.elim 0 (2 ^ exponents[·]!))
  let rows := places.map (·.elim #[] fun j => Array.replicate j 0 ++ factor[j]!)
  let inverse := (rows.zip scales).map fun (left, s) => (rows.zip scales).map fun (right, t) =>
    s * ((left.zipWith (· * ·) right).sum : Int) * t
  let scaled := (rows.zip scales).map fun (row, s) => places.map (·.elim 0 fun l => s * (row.getD l 0 : Int))
  return {
    factor := fun j l => vec (scaled.getD j #[]) l
    scale := vec scales, bits
    inverse := fun j l => vec (inverse.getD j #[]) l
    null := fun j l => vec (nulls.getD (pinned.idxOf j) #[]) l }

/-- H. -/
def largestTarget (model : Model) (errors : Errors) : Rat :=
  match model.labels with
  | .classes names _ => if names.size = 2 then 1 else 2
  | .amounts y => y.zipIdx.foldl (init := 0) fun most (label, i) =>
    max most (if errors.eligible i then max (label + errors.low i).abs (label + errors.high i).abs else label.abs)

end Verifier.Reader
