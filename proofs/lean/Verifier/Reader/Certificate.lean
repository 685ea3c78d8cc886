import Verifier.Reader.Question
import Verifier.Reader.Removal
import Verifier.Reader.Sha256

/-! A certificate folder, version 1 or 2, as a list of claims with their subjects and proofs. -/

namespace Verifier

/-- The text of the three files. -/
structure Folder where
  certificate : String
  train : String
  decisions : String

/-- A verdict under spurious rows. -/
structure RowClaim (m : Ridge) where
  removals : Removals
  /-- As stated. Only `proof.verdict` is vouched for. -/
  stated : Verdict
  proof : RowProof m removals

structure Entry where
  id : String
  claim : Claim
  subject : Subject
  model : Ridge
  uses : subject.Uses model
  proof : Proof model
  /-- If it is present, `claim` holds only the decision and the score. -/
  rows : Option (RowClaim model)

def Entry.verdict (entry : Entry) : Verdict := entry.rows.elim entry.claim.verdict (·.stated)

inductive Reading where
  | entries (entries : List Entry)
  /-- The folder may be right or wrong, but it uses something that this checker does not read. -/
  | unsupported (what : String)

namespace Reader

/-- `rounded` is the proof that all rounded claims share, if there is evidence for one. -/
def proof (m : Ridge) (rounded : Option (Proof m)) (json : Json) : Read (Proof m) :=
  match json.keys with
  | ["w"] => return .solution (vec (← json.field "w" (vector m.columns)))
  | ["rounded"] => do
    require (← json.field "rounded" Json.flag) "rounded must be true"
    need "a rounded proof needs evidence.inverse" rounded
  | ["null"] => return .null (vec (← json.field "null" (vector m.columns)))
  | ["unseen"] => do require (← json.field "unseen" Json.flag) "unseen must be true"; return .unseen
  | _ => throw "a proof has the wrong fields"

/-- `common` holds what all the claims share: the budget, tolerance and scope. -/
def entry {m : Ridge} (version : Nat) (common : Claim) (topic : Topic m) (proof : Proof m)
    (rows : Option ((r : Removals) × RowProof m r)) (json : Json) : Read Entry := do
  let attained := if rows.isSome then ["attained_lower", "attained_upper"] else []
  json.only <| ["id", "decision", "score", "lower", "upper", "verdict", "fewest_errors", "fewest_errors_status", "reason",
    "exact_score", "exact_lower", "exact_upper"] ++ attained ++ if version = 1 then [] else ["fewest_errors_lower", "fewest_errors_upper"]
  let id ← json.field "id" Json.text
  require (topic.id.all (· == id)) s!"the claim {quote id} has the wrong id"
  let rounded key := json.field key (Json.orNull Json.rounded)
  let exact key := json.optional key fun value => do number (← value.text) (limit := 200000)
  let bracket key := if version = 1 then pure none else json.field key <| Json.orNull fun value => do
    need "it cannot be 0" (Option.guard (0 < ·) (← value.count))
  let claim := { common with
    undetermined := proof matches .null _ | .unseen
    fewestLower := ← bracket "fewest_errors_lower", fewestUpper := ← bracket "fewest_errors_upper"
    decision := ← json.field "decision" (Json.orNull (Json.oneOf topic.decisions.toList.zipIdx))
    score := ← rounded "score", lower := ← rounded "lower", upper := ← rounded "upper"
    exactScore := ← exact "exact_score", exactLower := ← exact "exact_lower", exactUpper := ← exact "exact_upper"
    verdict := ← json.field "verdict" (Json.oneOf [("robust", .robust), ("fragile", .fragile), ("unknown", .unknown)])
    fewest := ← match ← json.field "fewest_errors_status" Json.text, ← json.field "fewest_errors" (Json.orNull Json.count) with
      | "exact", some r => pure (.exact r)
      | "never", none => pure .never
      | "unknown", none => pure .unknown
      | _, _ => throw s!"the claim {quote id} has a fewest_errors that does not suit its status" }
  let decided := claim.decision.isSome || topic.subject.val matches .question { rule := .tolerance _, .. }
  let reason ← json.field "reason" (Json.orNull Json.text)
  require (if claim.verdict = .unknown then reason.isSome else
    decided ∧ claim.score.isSome ∧ (rows.isSome ∨ claim.lower.isSome ∧ claim.upper.isSome) ∧ (reason.isSome → claim.fewest = .unknown))
    s!"the claim {quote id} has fields that do not suit its verdict"
  let entry : Entry := { id, claim, subject := topic.subject.val, model := m, uses := topic.subject.property, proof, rows := none }
  let some ⟨removals, shown⟩ := rows | return entry
  let attained ← attained.mapM (json.optional · Json.rounded)
  require (claim.fewest ≠ .exact 0 ∧ (claim.undetermined → attained.all Option.isNone) ∧
    (shown.verdict = claim.verdict ∨ shown.verdict = .unknown ∧ claim.verdict = .robust))
    s!"the claim {quote id} has fields that do not suit its proof"
  return { entry with
    rows := some { removals, stated := claim.verdict, proof := shown }
    claim := if claim.undetermined then claim else
      { budget := 0, tolerance := claim.tolerance, decision := claim.decision, score := claim.score, exactScore := claim.exactScore } }

def table (json : Json) (name text : String) : Read Table := do
  json.field "tables" (·.only ["train.csv", "decisions.csv"])
  require ((← json.field "tables" (·.field name Json.text)) = Sha256.digest text.toUTF8) s!"{name} has another SHA-256"
  (Table.parse text).mapError (s!"{name}: {·}")

def confirmSummary (entries : Array Entry) (json : Json) : Read Unit := do
  let tally (verdict : Verdict) := entries.countP (·.verdict = verdict)
  let counts := [("decisions", entries.size), ("robust", tally .robust), ("fragile", tally .fragile), ("unknown", tally .unknown)]
  json.only (counts.map (·.1))
  for (key, count) in counts do require ((← json.field key Json.count) = count) s!"it miscounts {key}"

/-- `sources`, `assumptions` and `fingerprint` prove nothing, so only their form is read. -/
def confirmStatements (json : Json) : Read Unit := do
  discard (json.field "assumptions" (Json.each Json.text))
  if "fingerprint" ∈ json.keys then discard (json.field "fingerprint" Json.text)
  json.field "sources" fun sources => do
    sources.only ["train", "decisions", "options"]
    for key in ["train", "decisions"] do
      discard <| sources.field key <| Json.orNull fun source => do
        source.only ["name", "sha256"]
        discard (source.field "name" Json.text)
        let digest ← source.field "sha256" Json.text
        require (digest.length = 64 ∧ (natural? 16 digest).isSome) s!"{quote digest} is not a SHA-256"
    sources.field "options" fun options => do
      options.only options.keys
      for key in options.keys do discard (options.field key (Json.each Json.text))

/-- What a well-formed folder may use and this checker does not read. -/
def unread (version : Nat) (json : Json) : Read (Option String) := do
  if version ∉ [1, 2] then return s!"format version {version}"
  let kinds ← json.field "errors" (Json.each (·.field "kind" Json.text))
  if let some kind := kinds.find? (· ∈ ["features", "added"]) then return s!"errors of kind {quote kind}"
  if "removed" ∈ kinds then
    if 1 < kinds.size then return "spurious rows together with another entry of errors"
    let classes ← json.field "model" (·.field "classes" (Json.orNull (Json.each pure)))
    if classes.any (2 < ·.size) then return "spurious rows with more than two classes"
  if version = 1 then return none
  let scope ← json.field "scope" Json.text
  if scope ∉ ["exact", "bounds", "fragile-only", "verdicts"] then return s!"the scope {quote scope}"
  if (← json.field "question" (·.field "epsilon" (pure ·.keys))) = ["share"] then return "an epsilon that is a share of each score"
  return ((← json.field "evidence" (pure ·.keys)).find? (· ∉ ["inverse", "movement"])).map (s!"the evidence {quote ·}")

end Reader

open Reader in
def Folder.read (folder : Folder) : Except String Reading := do
  let json ← Json.parse folder.certificate
  require ((← json.field "format" Json.text) = "verifier-certificate") "this is not a certificate"
  let version ← json.field "version" Json.count
  if let some what ← unread version json then return .unsupported what
  json.only <| ["format", "version", "tables", "sources", "assumptions", "model", "errors", "question", "scope", "tolerance",
    "summary", "decisions", "proof_of", "proofs"] ++ if version = 1 then [] else ["evidence", "fingerprint"]
  let #[given] ← json.field "errors" (Json.each pure) | throw "there must be one entry of errors"
  let spurious ← given.field "kind" (Json.oneOf [("labels", false), ("removed", true)])
  let scope ← json.field "scope" Json.text
  require (scope ∈ if !spurious then ["exact", "bounds"] else if version = 1 then ["fragile-only"] else ["fragile-only", "verdicts"])
    "the scope does not suit the errors"
  confirmStatements json
  let train ← table json "train.csv" folder.train
  let model ← json.field "model" (Model.read train)
  let errors ← if spurious then pure LabelErrors.none else LabelErrors.read train model given
  let topics ← json.field "question" (topics version model errors (← table json "decisions.csv" folder.decisions))
  let common : Claim := {
    budget := errors.budget
    tolerance := ← json.field "tolerance" Json.number
    tight := scope == "exact" }
  require (0 ≤ common.tolerance) "the tolerance is negative"
  let shared ← if version = 1 then pure (Json.object #[]) else json.field "evidence" pure
  shared.only (if spurious then ["inverse", "movement"] else ["inverse"])
  let inverse ← if "inverse" ∉ shared.keys then pure none else
    some <$> shared.field "inverse" fun inverse => do (← evidence model.columns.size inverse).confirm model.ridge
  let rounded := inverse.map (Proof.rounded · (largestTarget model errors.onAmounts))
  let proofs ← if !spurious then json.field "proofs" (Json.each fun each => return (← proof model.ridge rounded each, none)) else do
    let r ← removals train given
    let lengths := need "it needs evidence.inverse" inverse >>= (·.lengths)
    let drift ← if "movement" ∉ shared.keys then pure none else
      some <$> shared.field "movement" fun each => do movement model r (← lengths) each
    json.field "proofs" <| Json.each fun each =>
      return (← proof model.ridge rounded (each.except rowFields), some (Sigma.mk r (← rowProof lengths drift each)))
  let proofOf ← json.field "proof_of" (Json.each Json.count)
  let claims ← json.field "decisions" (Json.each pure)
  require (claims.size = topics.size ∧ claims.size = proofOf.size) "the claims, their subjects and proof_of differ in number"
  require ((Std.HashSet.ofArray proofOf).size = proofs.size) "a proof is unused or missing"
  let entries ← (claims.zip (topics.zip proofOf)).mapM fun (claim, topic, i) => do
    let (scoring, rows) ← need "a proof is missing" proofs[i]?
    entry version common topic scoring rows claim
  json.field "summary" (confirmSummary entries)
  return .entries entries.toList

end Verifier
