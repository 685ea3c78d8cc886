"""The texts that stand in a spreadsheet's cell in place of a value."""

import re

from verifier.tables.text import quote

UNSAVED_FORMULA = "#UNSAVED!"
MERGED_ACROSS = "#MERGED!"

# Excel's errors in English and in the commonest other languages, and LibreOffice's numbered ones.
_ERROR = re.compile(
    r"#(N/A|N/D|N/B|NV|GETTING_DATA|[¡¿]?(DIV/0|NAME|NULL|NUM|REF|VALUE|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN"
    r"|PYTHON|ERROR|WERT|BEZUG|ZAHL|VALEUR|NOM|NOMBRE|VALOR|VALORE|NOME|RIF|WAARDE|VERW|UNSAVED|MERGED)[!?])"
    r"|Err:[57][0-9]{2}"
)
_PROBLEMS = {
    UNSAVED_FORMULA: "the formula has no saved value. Open the workbook in a spreadsheet, recalculate it and save it.",
    MERGED_ACROSS: "the cell is merged with one in another column. Unmerge them, and give each its own value.",
}


def is_cell_error(text: str) -> bool:
    return text.startswith(("#", "Err:")) and _ERROR.fullmatch(text) is not None


def cell_problem(text: str) -> str:
    """The cause and the remedy, for a cell that holds such a text."""
    return _PROBLEMS.get(text, f"{quote(text)} is a spreadsheet error. Correct it, or mark it as missing with --na.")
