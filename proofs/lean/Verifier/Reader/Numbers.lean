import Verifier.Checker.Check

/-! Text to exact numbers. -/

namespace Verifier.Reader

abbrev Read := Except String

/-- Text from a file, made safe to print. -/
def quote (text : String) : String :=
  "\"" ++ String.ofList ((text.toList.take 60).map fun c => if ' ' ≤ c ∧ c ≤ '~' then c else '?') ++ "\""

def natural? (base : Nat) (text : String) : Option Nat := do
  guard !text.isEmpty
  text.toList.foldlM (init := 0) fun value c => do
    let digit ← "0123456789abcdef".toList.idxOf? c
    guard (digit < base)
    return value * base + digit

def integer? (base : Nat) (text : String) : Option Int :=
  if text.startsWith "-" then (natural? base (text.drop 1).copy).map (- ·) else natural? base text

/-- `D+(\.D+)?` -/
def mantissa? (text : String) : Option Rat :=
  match text.splitOn "." with
  | [whole] => (natural? 10 whole).map Nat.cast
  | [whole, part] => do return (← natural? 10 whole) + mkRat (← natural? 10 part) (10 ^ part.length)
  | _ => none

/-- `[-+]?D{1,3}`, from -400 to 400. -/
def exponent? (text : String) : Option Int := do
  let digits := if text.startsWith "+" || text.startsWith "-" then (text.drop 1).copy else text
  let size ← natural? 10 digits
  guard (digits.length ≤ 3 ∧ size ≤ 400)
  return if text.startsWith "-" then -size else size

def unsigned? (text : String) : Option Rat :=
  match text.splitOn "/", text.toLower.splitOn "e" with
  | [numerator, denominator], _ => do
    let denominator ← natural? 10 denominator
    guard (denominator ≠ 0)
    return mkRat (← natural? 10 numerator) denominator
  | _, [mantissa] => mantissa? mantissa
  | _, [mantissa, exponent] => do return (← mantissa? mantissa) * (10 : Rat) ^ (← exponent? exponent)
  | _, _ => none

/-- A decimal or a fraction, which means exactly that. -/
def number (text : String) (limit := 1000) : Read Rat := do
  require (text.length ≤ limit) "a number is too long"
  match if text.startsWith "-" then (unsigned? (text.drop 1).copy).map (- ·) else unsigned? text with
  | some value => return value
  | none => throw s!"{quote text} is not a number"

def hexadecimal (text : String) : Read Int := do
  require (text.length ≤ 200000) "a hexadecimal integer is too long"
  need s!"{quote text} is not a hexadecimal integer" (integer? 16 text)

end Verifier.Reader
