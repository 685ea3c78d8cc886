import Verifier.Reader.Certificate

/-! Checking a whole folder. -/

namespace Verifier

inductive Answer where
  | accepted (entries : List Entry)
  | rejected (why : String)
  | unsupported (what : String)

def Entry.complaint (entry : Entry) : Option String :=
  match entry.claim.check entry.subject entry.proof with
  | .ok () => none
  | .error why => some s!"claim {Reader.quote entry.id}: {why}"

def Folder.check (folder : Folder) : Answer :=
  match folder.read with
  | .error why => .rejected why
  | .ok (.unsupported what) => .unsupported what
  | .ok (.entries entries) =>
    match entries.findSome? Entry.complaint with
    | some why => .rejected why
    | none => .accepted entries

end Verifier
