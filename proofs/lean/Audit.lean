import Lean
import Main
import Verifier

/-! Run by `lake env lean Audit.lean`, after the build. Fails unless the whole project keeps to the rules below. -/

open Lean Elab Command

def allowedAxioms := [``propext, ``Classical.choice, ``Quot.sound]

def ours (module : Name) : Bool := (`Verifier).isPrefixOf module || module == `Main

/-- The module name of every source file. -/
def sourceModules : IO (Array Name) := do
  let files ← System.FilePath.walkDir "." fun directory => pure (directory.fileName != some ".lake")
  return (files.filter (·.extension == some "lean")).map fun file =>
    (file.withExtension "").components.tail.foldl .str .anonymous

run_cmd do
  let env ← getEnv
  for module in ← sourceModules do
    unless module == `Audit || env.header.moduleNames.contains module do logError m!"{module} is never imported"
  let mut (headlines, exemplified, audited) := ((#[] : Array Name), NameSet.empty, (0 : Nat))
  for module in env.header.moduleNames, data in env.header.moduleData do
    unless ours module do continue
    -- The specification has to make sense without the proofs or the checker.
    if (`Verifier.Spec).isPrefixOf module then
      for used in data.imports do
        if ours used.module && !(`Verifier.Spec).isPrefixOf used.module then logError m!"{module} imports {used.module}"
    for constant in data.constants do
      audited := audited + 1
      -- `sorry` and `native_decide` both show up as axioms.
      for used in ← collectAxioms constant.name do
        unless used ∈ allowedAxioms do logError m!"{constant.name} depends on the axiom {used}"
      -- These would let the compiled checker differ from the one that the theorems describe.
      if (Compiler.getImplementedBy? env constant.name).isSome || isExtern env constant.name then
        logError m!"{constant.name} is compiled from other code than its definition"
      if (`Verifier.Examples).isPrefixOf module then
        exemplified := exemplified ++ constant.getUsedConstantsAsSet
      if (`Verifier.Theorems).isPrefixOf module && constant.isTheorem && (← findDeclarationRanges? constant.name).isSome then
        headlines := headlines.push constant.name
  for name in headlines do
    unless exemplified.contains name do logError m!"{name} has no example"
  logInfo m!"Audited {audited} declarations, of which {headlines.size} are headline theorems."
