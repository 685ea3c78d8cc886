import Verifier.Checker.Removal
import Verifier.Reader.Evidence

/-! What a certificate says of spurious rows. -/

namespace Verifier.Reader

def removals (train : Table) (json : Json) : Read Removals := do
  json.only ["kind", "budget", "count", "where"]
  let eligible ← json.field "where" train.select
  return { budget := ← budget train.rows.size json, eligible := (eligible.getD · false) }

/-- With these, a claim states only its decision and its score. -/
def LabelErrors.none : LabelErrors :=
  { budget := 0, eligible := fun _ => false, promote := false, demote := false, low := fun _ => 0, high := fun _ => 0, caps := {} }

def movement (model : Model) (r : Removals) (lengths : Lengths model.ridge) (json : Json) : Read (Drift model.ridge r) := do
  json.only ["fit", "drift"]
  let y := match model.labels with
    | .amounts y => vec y
    | .classes _ index => targets (index.getD · 0) 1
  lengths.drift r y (vec (← json.field "fit" (vector model.columns.size))) (← json.field "drift" Json.number)

/-- Which rows a proof's `changes` removes. -/
def gone (rows : Nat) (json : Json) : Read (Array Bool) := do
  let #[items] ← json.each (Json.each fun item => do item.only ["rows"]; item.field "rows" (Json.each Json.count))
    | throw "there must be one list for each entry of errors"
  items.flatten.foldlM (init := Array.replicate rows false) fun gone row => do
    require (gone[row]? = some false) s!"row {row} does not exist, or is removed twice"
    return gone.set! row true

/-- The fields of a proof that are about the verdict, and not about the score. -/
def rowFields : List String := ["bounded", "changes", "refit", "near"]

def rowProof {m : Ridge} {r : Removals} (lengths : Read (Lengths m)) (drift : Option (Drift m r)) (json : Json) :
    Read (RowProof m r) := do
  json.only json.keys
  let changed (refit : Refit m) : Read (RowProof m r) := do
    let gone ← json.field "changes" (gone m.rows)
    return .changed (gone.getD · false) refit
  match rowFields.filter (· ∈ json.keys) with
  | [] => return .none
  | ["bounded"] =>
    require (← json.field "bounded" Json.flag) "bounded must be true"
    return .bounded (← need "a bounded proof needs evidence.movement" drift)
  | ["changes", "refit"] => changed (.exact (vec (← json.field "refit" (vector m.columns))))
  | ["changes", "near"] =>
    let (lengths, θ) := (← lengths, vec (← json.field "near" (vector m.columns)))
    require (∀ j < m.columns, lengths.scale j = 0 → θ j = 0) "near must be 0 in the pinned columns"
    changed (.near lengths θ)
  | _ => throw "a proof has the wrong fields"

end Verifier.Reader
