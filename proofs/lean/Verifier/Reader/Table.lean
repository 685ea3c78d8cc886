import Verifier.Reader.Json

/-! CSV tables, and conditions on their rows. -/

namespace Verifier.Reader

structure Table where
  header : Array String
  rows : Array (Array String)

private inductive Place where
  | start | plain | quoted | afterQuote

private def records (text : String) : Read (Array (Array String)) := do
  let mut (records, record, cell, place) := (#[], #[], "", Place.start)
  for c in text do
    match place, c with
    | .start, '"' => place := .quoted
    | .quoted, '"' => place := .afterQuote
    | .quoted, _ | .afterQuote, '"' => (cell, place) := (cell.push c, .quoted)
    | _, ',' | _, '\n' =>
      require (cell.length ≤ 131072) "a cell is too long"
      record := record.push (if cell.startsWith "'" then (cell.drop 1).copy else cell)
      (cell, place) := ("", .start)
      if c == '\n' then (records, record) := (records.push record, #[])
    | .afterQuote, _ | _, '"' | _, '\r' => throw s!"record {records.size + 1} is not quoted properly"
    | _, _ => (cell, place) := (cell.push c, .plain)
  require (place matches .start ∧ record.isEmpty) "the last record is cut short"
  return records

namespace Table

def parse (text : String) : Read Table := do
  let records ← records text
  let header ← need "there is no header" records[0]?
  require header.toList.Nodup "a column name is repeated"
  require (records.all (·.size == header.size)) "a record has the wrong number of cells"
  return { header, rows := records.drop 1 }

def column (table : Table) (name : String) : Read (Array String) := do
  let j ← need s!"there is no column {quote name}" (table.header.idxOf? name)
  return table.rows.map (·[j]!)

def numbers (table : Table) (name : String) : Read (Array Rat) := do (← table.column name).mapM (number ·)

/-- Which rows meet one condition. -/
private def meeting (table : Table) (json : Json) : Read (Array Bool) := do
  json.only ["column", "type", "test", "values", "empty"]
  let empty ← json.field "empty" Json.flag
  let values ← json.field "values" (Json.each Json.text)
  let numeric ← json.field "type" (Json.oneOf [("text", false), ("number", true)])
  let numbers ← if numeric then values.mapM (number ·) else pure #[]
  let test : String → Read Bool ← match ← json.field "test" Json.text, numeric, numbers with
    | "=", false, _ => pure fun cell => pure (values.contains cell)
    | "!=", false, _ => pure fun cell => pure !values.contains cell
    | "=", true, _ => pure fun cell => return numbers.contains (← number cell)
    | "!=", true, _ => pure fun cell => return !numbers.contains (← number cell)
    | "<", true, #[v] => pure fun cell => return (← number cell) < v
    | "<=", true, #[v] => pure fun cell => return (← number cell) ≤ v
    | ">", true, #[v] => pure fun cell => return (← number cell) > v
    | ">=", true, #[v] => pure fun cell => return (← number cell) ≥ v
    | _, _, _ => throw "a condition's test does not suit its values"
  (← table.column (← json.field "column" Json.text)).mapM fun cell => if cell.isEmpty then pure empty else test cell

/-- Which rows meet every condition in a list. -/
def select (table : Table) (conditions : Json) : Read (Array Bool) := do
  return (← conditions.each table.meeting).foldl (Array.zipWith and) (table.rows.map fun _ => true)

end Table
end Verifier.Reader
