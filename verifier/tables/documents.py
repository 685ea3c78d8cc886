"""Read a JSON file of results or claims."""

import json
from collections.abc import Callable
from pathlib import Path

from verifier.exceptions import InputError
from verifier.tables.source import MAX_FILE_BYTES


def read_document(path: Path, number: Callable[[str], object], remedy: str) -> object:
    """`number` reads the text of each number that is not whole, NaN and Infinity included."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GB, the limit. Split it into parts.")
        return json.loads(path.read_bytes(), parse_float=number, parse_constant=number)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.") from None
    except InputError:
        raise
    except json.JSONDecodeError as error:
        place = f"line {error.lineno:,}, column {error.colno:,} ({error.msg})"
        raise InputError(f"{path} is not JSON, or is cut short, at {place}. {remedy}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not JSON. {remedy}") from None
