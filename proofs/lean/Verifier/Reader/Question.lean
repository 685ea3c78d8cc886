import Verifier.Reader.Errors

/-! A certificate's `question`: what each claim is about. -/

namespace Verifier.Reader

abbrev SubjectOf (m : Ridge) := { subject : Subject // subject.Uses m }

structure Topic (m : Ridge) where
  /-- The id that the claim must have. `none` leaves it free. -/
  id : Option String
  subject : SubjectOf m
  /-- The name of each decision, by number. -/
  decisions : Array String := #[]

/-- Each row of `decisions.csv` as a vector x, or `none` if one of its categories was never seen. -/
def points (model : Model) (table : Table) : Read (Array (Option Vec)) := do
  let mut points := (← encode model.columns table).map some
  for feature in model.features do
    if let some levels := feature.levels then
      points := points.zipWith (fun x cell => x.filter fun _ => levels.contains cell) (← table.column feature.name)
  return points

/-- One side of a contrast: its vector, and its name if it is a coefficient. -/
def side (model : Model) (table : Table) (json : Json) : Read (Option Vec × Option String) := do
  if json.keys == ["coefficient"] then
    let j ← json.field "coefficient" Json.count
    return (unit j, (← need "there is no such coefficient" model.columns[j]?).title)
  json.only ["mean"]
  let chosen := ((← points model table).zip (← json.field "mean" table.select)).filter (·.2)
  require (0 < chosen.size) "no row meets the conditions of a mean"
  let some rows := chosen.mapM (·.1) | return (none, none)
  let mean := (Array.range model.columns.size).map fun j => (rows.map (· j)).sum / rows.size
  return (vec mean, none)

/-- The question about `x` for amounts, or for the fit of class `a`. -/
def ask (model : Model) (errors : LabelErrors) (a : Nat) (rule : Rule) (x : Vec) : SubjectOf model.ridge :=
  match model.labels with
  | .amounts y => ⟨.question { model := model.ridge, y := vec y, errors := errors.onAmounts, x, rule }, rfl⟩
  | .classes _ index =>
    let y := targets (index.getD · 0) a
    ⟨.question { model := model.ridge, y, errors := errors.onTargets y, x, rule }, rfl⟩

def contrast (model : Model) (errors : LabelErrors) (table : Table) (rule : Rule) (json : Json) :
    Read (Topic model.ridge) := do
  json.only ["plus", "minus", "class"]
  let named ← json.field "class" (Json.orNull Json.text)
  let a ← match model.labels, named with
    | .amounts _, none | .classes #[_, _] _, none => pure 1
    | .classes names _, some name => need "there is no such fit" ((names.idxOf? name).filter fun _ => 2 < names.size)
    | _, _ => throw "a contrast names a class iff there are more than two"
  let (plus, title) ← json.field "plus" (side model table)
  let minus ← json.field "minus" (Json.orNull (side model table))
  let x : Option Vec := match plus, minus with
    | some x, some (some other, _) => some fun j => x j - other j
    | x, none => x
    | _, _ => none
  return {
    id := if minus.isNone ∧ named.isNone then title else none
    subject := x.elim ⟨.unseen, trivial⟩ (ask model errors a rule)
    decisions := #["negative", "zero", "positive"] }

/-- A number for each claim: one for all, or from version 2 a column of `decisions.csv`. -/
def perClaim (table : Table) (byColumn : Bool) (valid : Rat → Bool) (json : Json) : Read Vec := do
  if byColumn ∧ json matches .object _ then
    json.only ["column"]
    let values ← table.numbers (← json.field "column" Json.text)
    require (values.all valid) "a number in its column is out of range"
    return vec values
  let value ← json.number
  require (valid value) "it is out of range"
  return fun _ => value

def topics (version : Nat) (model : Model) (errors : LabelErrors) (table : Table) (json : Json) :
    Read (Array (Topic model.ridge)) := do
  json.only ["id", "threshold", "epsilon", "contrasts"]
  let ids ← table.column (← json.field "id" Json.text)
  let contrasts ← json.field "contrasts" (Json.orNull (Json.each pure))
  let byColumn := 2 ≤ version && contrasts.isNone
  let threshold ← json.field "threshold" (Json.orNull (perClaim table byColumn fun _ => true))
  let epsilon ← json.field "epsilon" (Json.orNull (perClaim table byColumn (0 ≤ ·)))
  if let some contrasts := contrasts then
    let rule ← match threshold, epsilon with
      | some t, none => pure (Rule.sign (t 0))
      | none, some ε => pure (Rule.tolerance (ε 0))
      | _, _ => throw "a contrast needs a threshold or an epsilon, and not both"
    return ← contrasts.mapM (contrast model errors table rule)
  let (subject, decisions) : (Nat → Vec → SubjectOf model.ridge) × Array String ← match model.labels, threshold, epsilon with
    | .amounts _, some t, none => pure (fun i => ask model errors 1 (.threshold (t i)), #["at or below", "above"])
    | .amounts _, none, some ε => pure (fun i => ask model errors 1 (.tolerance (ε i)), #[])
    | .classes #[negative, positive] _, some t, none => pure (fun i => ask model errors 1 (.threshold (t i)), #[negative, positive])
    | .classes names index, none, none =>
      require (2 < names.size) "two classes need a threshold"
      pure (fun _ x => ⟨.contest {
        model := model.ridge, classes := names.size, labels := (index.getD · 0)
        eligible := errors.eligible, caps := errors.caps, x }, rfl⟩, names)
    | _, _, _ => throw "the threshold and epsilon do not suit the labels"
  return (ids.zip (← points model table)).mapIdx fun i (id, x) =>
    { id := some id, subject := x.elim ⟨.unseen, trivial⟩ (subject i), decisions }

end Verifier.Reader
