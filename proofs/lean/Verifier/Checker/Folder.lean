import Verifier.Reader.Certificate

/-! Checking a whole folder. -/

namespace Verifier

inductive Answer where
  | accepted (entries : List Entry)
  | rejected (why : String)
  | unsupported (what : String)

def Entry.complaint (entry : Entry) : Option String :=
  match entry.claim.check entry.subject entry.proof >>= fun _ => entry.rows.elim (.ok ()) (·.proof.check entry.proof entry.subject) with
  | .ok () => none
  | .error why => some s!"claim {Reader.quote entry.id}: {why}"

def Entry.vouched (entry : Entry) : Bool := entry.rows.all fun rows => rows.stated = rows.proof.verdict

/-- A folder is accepted only if every verdict in it is proved. -/
def Folder.check (folder : Folder) : Answer :=
  match folder.read with
  | .error why => .rejected why
  | .ok (.unsupported what) => .unsupported what
  | .ok (.entries entries) =>
    match entries.findSome? Entry.complaint with
    | some why => .rejected why
    | none => if entries.all Entry.vouched then .accepted entries else
      .unsupported s!"robust verdicts that come with no proof, of which there are {entries.countP (!·.vouched)}"

end Verifier
