import Std.Data.HashSet
import Verifier.Reader.Table

/-! A certificate's `model`: the design, weights, penalty and labels, rebuilt from the training table. -/

namespace Verifier.Reader

def vec (values : Array Rat) : Vec := (values.getD · 0)

/-- Where a column of the design comes from. -/
inductive Column where
  | intercept
  | number (name : String)
  | level (name value : String)

def Column.title : Column → String
  | intercept => "(intercept)"
  | number name => name
  | level name value => s!"{name}={value}"

def Column.read (table : Table) : Column → Read (Array Rat)
  | intercept => pure (table.rows.map fun _ => 1)
  | number name => table.numbers name
  | level name value => return (← table.column name).map fun cell => if cell == value then 1 else 0

structure Feature where
  name : String
  levels : Option (Array String)

def Feature.read (train : Table) (json : Json) : Read Feature := do
  json.only ["column", "levels"]
  let name ← json.field "column" Json.text
  let levels ← json.field "levels" (Json.orNull (Json.each Json.text))
  if let some levels := levels then
    let seen := Std.HashSet.ofArray (← train.column name)
    require (levels.size = seen.size ∧ seen.all levels.contains) s!"the levels of {quote name} are not its values"
  return { name, levels }

def Feature.columns (feature : Feature) : Array Column :=
  feature.levels.elim #[.number feature.name] (·.map (.level feature.name))

/-- Each row of a table as a row of the design. -/
def encode (columns : Array Column) (table : Table) : Read (Array Vec) := do
  require (table.rows.size * columns.size ≤ 10 ^ 8) "the design is too large"
  let cells ← columns.mapM (·.read table)
  return (Array.range table.rows.size).map fun i j => vec (cells.getD j #[]) i

/-- The weighted population variance. -/
def variance (n : Nat) (weight values : Vec) : Rat :=
  let mean := dot n weight values / sum n weight
  (dot n weight fun i => (values i - mean) ^ 2) / sum n weight

inductive Labels where
  | amounts (y : Array Rat)
  | classes (names : Array String) (index : Array Nat)

structure Model where
  features : Array Feature
  columns : Array Column
  ridge : Ridge
  labels : Labels
  verified : Array Bool

def Model.read (train : Table) (json : Json) : Read Model := do
  json.only ["features", "label", "classes", "weight", "verified", "ridge", "intercept", "standardize"]
  let n := train.rows.size
  let features ← json.field "features" (Json.each (Feature.read train))
  require (features.toList.map (·.name)).Nodup "a feature is repeated"
  let columns := (if ← json.field "intercept" Json.flag then #[.intercept] else #[]) ++ features.flatMap (·.columns)
  let rows ← encode columns train
  let X := (rows.getD · fun _ => 0)
  let weights ← (← json.field "weight" (Json.orNull Json.text)).elim (pure (Array.replicate n 1)) train.numbers
  require (weights.all (0 ≤ ·) ∧ 0 < weights.sum) "the weights must be 0 or more, with a positive sum"
  let strength ← json.field "ridge" Json.number
  require (0 ≤ strength) "the ridge penalty is negative"
  let standardize ← json.field "standardize" Json.flag
  let penalties := columns.mapIdx fun
    | _, .intercept => 0
    | _, .level .. => strength
    | j, .number _ =>
      let spread := if standardize then variance n (vec weights) (X · j) else 1
      strength * if spread = 0 then 1 else spread
  let corrections ← (← json.field "verified" (Json.orNull Json.text)).elim (pure (Array.replicate n "")) train.column
  let recorded ← train.column (← json.field "label" Json.text)
  let cells := recorded.zipWith (fun old new => if new.isEmpty then old else new) corrections
  let labels ← match ← json.field "classes" (Json.orNull (Json.each Json.text)) with
    | none => Labels.amounts <$> cells.mapM (number ·)
    | some names =>
      require (2 ≤ names.size ∧ names.size ≤ 1000 ∧ names.toList.Nodup) "there must be 2 to 1,000 distinct classes"
      Labels.classes names <$> cells.mapM fun cell => need "a label is not among the classes" (names.idxOf? cell)
  return {
    features, columns, labels
    ridge := { rows := n, columns := columns.size, X, weight := vec weights, penalty := vec penalties }
    verified := corrections.map (!·.isEmpty) }

end Verifier.Reader
