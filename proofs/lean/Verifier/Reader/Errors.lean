import Verifier.Reader.Model

/-! A certificate's entry of kind `labels`: the budget, eligible rows, intervals and caps, rebuilt from the table. -/

namespace Verifier.Reader

/-- The `count` of an entry, if it is what its `budget` comes to on this many rows. -/
def budget (rows : Nat) (json : Json) : Read Nat := do
  let text ← json.field "budget" Json.text
  let meant : Int ←
    if text == "all" then pure ↑rows
    else if text.endsWith "%" then do
      let percentage ← number (text.dropEnd 1).copy
      require ((text.dropEnd 1).copy.toList.all fun c => c.isDigit || c == '.') "a percentage is not a plain decimal"
      pure (percentage * rows / 100).floor
    else Int.ofNat <$> (Json.numeral text).count
  let count ← json.field "count" Json.count
  require (meant = count) s!"the budget {quote text} comes to {meant} rows, not {count}"
  return count

def caps (train : Table) (json : Json) : Read Caps := do
  json.only ["column", "caps"]
  let cells ← train.column (← json.field "column" Json.text)
  let listed ← json.field "caps" <| Json.each fun cap => do
    cap.only ["value", "budget", "count"]
    let value ← cap.field "value" Json.text
    return (value, ← budget (cells.count value) cap)
  let (values, limits) := listed.unzip
  require values.toList.Nodup "a group is listed twice"
  let groups := cells.map values.idxOf
  return { groups := values.size, group := (groups.getD · 0), cap := (limits.getD · 0) }

def interval (train : Table) (json : Json) : Read (Array Rat × Array Rat) := do
  json.only ["low", "high"]
  let ends : Json → Read (Array Rat)
    | .string text => return Array.replicate train.rows.size (← number text)
    | named => do named.only ["column"]; train.numbers (← named.field "column" Json.text)
  let (low, high) := (← json.field "low" ends, ← json.field "high" ends)
  require (low.all (· ≤ 0) ∧ high.all (0 ≤ ·)) "an interval does not hold 0"
  return (low, high)

structure LabelErrors where
  budget : Nat
  eligible : Nat → Bool
  promote : Bool
  demote : Bool
  /-- For amounts. -/
  low : Vec
  high : Vec
  caps : Caps

def LabelErrors.read (train : Table) (model : Model) (json : Json) : Read LabelErrors := do
  json.only ["kind", "budget", "count", "where", "direction", "delta", "groups"]
  let eligible := (← json.field "where" train.select).zipWith (· && !·) model.verified
  let (promote, demote) ← json.field "direction" <|
    Json.oneOf [("both", true, true), ("promote", true, false), ("demote", false, true)]
  let (low, high) ← match model.labels, ← json.field "delta" (Json.orNull (interval train)) with
    | .amounts _, some delta => pure delta
    | .classes names _, none =>
      require (names.size = 2 ∨ promote ∧ demote) "a direction needs two classes"
      pure (#[], #[])
    | _, _ => throw "amounts need a delta, and classes take none"
  return {
    budget := ← Reader.budget train.rows.size json
    eligible := (eligible.getD · false), promote, demote, low := vec low, high := vec high
    caps := (← json.field "groups" (Json.orNull (Reader.caps train))).getD {} }

def LabelErrors.onAmounts (e : LabelErrors) : Errors where
  budget := e.budget
  eligible := e.eligible
  low := if e.demote then e.low else fun _ => 0
  high := if e.promote then e.high else fun _ => 0
  caps := e.caps

def LabelErrors.onTargets (e : LabelErrors) (y : Vec) : Errors :=
  .flips y e.budget e.eligible e.promote e.demote e.caps

end Verifier.Reader
