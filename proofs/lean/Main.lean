import Verifier.Checker.Folder

/-! `check DIR`. Exit status: 0 accepted, 1 rejected, 2 wrong usage, 3 uses something that this checker does not read. -/

open Verifier

def readText (path : System.FilePath) : IO String := do
  let about ← path.metadata
  unless about.type == .file ∧ about.byteSize ≤ 512 * 1024 * 1024 do
    throw (.userError s!"{path} is not a regular file of at most 512 MiB")
  IO.FS.readFile path

def readFolder (directory : System.FilePath) : IO Folder := do
  return {
    certificate := ← readText (directory / "certificate.json")
    train := ← readText (directory / "train.csv")
    decisions := ← readText (directory / "decisions.csv") }

def main (arguments : List String) : IO UInt32 := do
  let [directory] := arguments | IO.eprintln "usage: check CERTIFICATE_FOLDER"; return 2
  let answer := match ← (readFolder directory).toBaseIO with
    | .ok folder => folder.check
    | .error error => .rejected ((toString error).replace "\n" "")
  match answer with
  | .accepted entries =>
    let tally (verdict : Verdict) := entries.countP (·.verdict = verdict)
    let caveat := if entries.any (·.rows.isSome) then "; their ranges and fewest_errors are NOT VOUCHED FOR" else ""
    IO.println s!"accepted: {tally .robust} robust, {tally .fragile} fragile, {tally .unknown} unknown{caveat}"
    return 0
  | .rejected why => IO.println s!"rejected: {why}"; return 1
  | .unsupported what => IO.println s!"not checked: this checker does not read {what}"; return 3
