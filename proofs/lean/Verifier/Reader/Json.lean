import Verifier.Reader.Numbers

/-! JSON. Lean's own reader is not used because it accepts a repeated key and tries to work out 1e999999999. -/

namespace Verifier.Reader

inductive Json where
  | null
  | bool (value : Bool)
  | numeral (text : String)
  | string (value : String)
  | array (items : Array Json)
  | object (fields : Array (String × Json))

namespace Json

private abbrev Parser := StateT (List Char) Read

private def malformed {α : Type} : Parser α := do throw s!"malformed JSON at {quote (String.ofList (← get))}"

private def takeWhile (test : Char → Bool) : Parser String :=
  modifyGet fun rest => (String.ofList (rest.takeWhile test), rest.dropWhile test)

private def take (n : Nat) : Parser String := modifyGet fun rest => (String.ofList (rest.take n), rest.drop n)

/-- Passes over white space, and then over `word` if it is next. -/
private def accept (word : String) : Parser Bool := do
  discard (takeWhile Char.isWhitespace)
  unless word.toList.isPrefixOf (← get) do return false
  discard (take word.length)
  return true

private def expect (word : String) : Parser Unit := do unless ← accept word do malformed

private def codeUnit : Parser Nat := do (natural? 16 (← take 4).toLower).elim malformed pure

private def escaped : Parser Char := do
  let letter ← take 1
  if letter != "u" then
    let escapes := [("\"", '"'), ("\\", '\\'), ("/", '/'), ("b", '\x08'), ("f", '\x0c'), ("n", '\n'), ("r", '\r'), ("t", '\t')]
    return ← (escapes.lookup letter).elim malformed pure
  let first ← codeUnit
  if first.isValidChar then return Char.ofNat first
  unless first < 0xdc00 ∧ (← take 2) == "\\u" do malformed
  let second ← codeUnit
  unless 0xdc00 ≤ second ∧ second < 0xe000 do malformed
  return Char.ofNat (0x10000 + (first - 0xd800) * 0x400 + (second - 0xdc00))

private def restOfString : Parser String := do
  let mut text := ""
  repeat
    text := text ++ (← takeWhile fun c => c != '"' && c != '\\' && ' ' ≤ c)
    match ← take 1 with
    | "\"" => break
    | "\\" => text := text.push (← escaped)
    | _ => malformed
  return text

private def separated {α : Type} (item : Parser α) (close : String) : Parser (Array α) := do
  if ← accept close then return #[]
  let mut items := #[← item]
  while ← accept "," do items := items.push (← item)
  expect close
  return items

private def value : (depth : Nat) → Parser Json
  | 0 => throw "the JSON is nested too deeply"
  | depth + 1 => do
    if ← accept "\"" then return string (← restOfString)
    if ← accept "[" then return array (← separated (value depth) "]")
    if ← accept "{" then
      return object (← separated (do expect "\""; let key ← restOfString; expect ":"; return (key, ← value depth)) "}")
    match ← takeWhile fun c => c.isAlphanum || "+-.".contains c with
    | "null" => return null
    | "true" => return bool true
    | "false" => return bool false
    | text =>
      discard (Reader.number text)
      if let '0' :: next :: _ := text.toList.dropWhile (· == '-') then
        if next.isDigit then malformed
      return numeral text

def parse (text : String) : Read Json := do
  let (json, rest) ← value 32 text.toList
  require (rest.all Char.isWhitespace) "there is text after the JSON"
  return json

def text : Json → Read String
  | string value => pure value
  | _ => throw "expected text"

def flag : Json → Read Bool
  | bool value => pure value
  | _ => throw "expected true or false"

def count : Json → Read Nat
  | numeral text => need s!"{quote text} is not a count" ((natural? 10 text).filter (· < 10 ^ 18))
  | _ => throw "expected a count"

def integer (most : Nat) : Json → Read Int
  | numeral text => need s!"{quote text} is not an integer from -{most} to {most}" ((integer? 10 text).filter (·.natAbs ≤ most))
  | _ => throw "expected an integer"

def number (json : Json) : Read Rat := do Reader.number (← json.text)

def rounded : Json → Read Rat
  | numeral text => Reader.number text
  | _ => throw "expected a JSON number"

def each {α : Type} (read : Json → Read α) : Json → Read (Array α)
  | array items => items.mapM read
  | _ => throw "expected a list"

def orNull {α : Type} (read : Json → Read α) : Json → Read (Option α)
  | null => pure none
  | json => some <$> read json

def keys : Json → List String
  | object fields => fields.toList.map (·.1)
  | _ => []

def except (json : Json) (others : List String) : Json :=
  match json with
  | object fields => object (fields.filter (·.1 ∉ others))
  | _ => json

/-- Refuses a key that is repeated or not listed. -/
def only (json : Json) (known : List String) : Read Unit := do
  let object _ := json | throw "expected an object"
  if let some key := json.keys.find? (· ∉ known) then throw s!"unknown field {quote key}"
  require json.keys.Nodup "a key is repeated"

def field {α : Type} (json : Json) (key : String) (read : Json → Read α) : Read α := do
  let object fields := json | throw "expected an object"
  let some (_, value) := fields.find? (·.1 == key) | throw s!"the field {quote key} is missing"
  (read value).mapError (s!"{quote key}: {·}")

def optional {α : Type} (json : Json) (key : String) (read : Json → Read α) : Read (Option α) :=
  if key ∈ json.keys then json.field key (orNull read) else pure none

def oneOf {α : Type} (choices : List (String × α)) (json : Json) : Read α := do
  let text ← json.text
  need s!"{quote text} is not one of the choices" (choices.lookup text)

end Json
end Verifier.Reader
