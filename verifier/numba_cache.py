"""Numba's cache on disk, made safe against damaged files."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache


def cached(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    # Damaged files can raise anything. The second try is without them, and a fault in the function itself
    # surfaces in the last, which also serves where there is nowhere to write, as in a read-only container.
    for afresh in False, True:
        with suppress(Exception):
            files = _CacheFiles(function)
            if afresh or files.are_altered():
                files.discard()
            result = compiler(cache=True)(function)
            files.seal()
            return result
    return compiler()(function)


class _CacheFiles:
    """One function's files in Numba's cache, with a checksum, since Numba would run damaged machine code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = Path(FunctionCache(function).cache_path)
        name = function.__qualname__.replace("<", "").replace(">", "")
        self._stem = f"{Path(inspect.getfile(function)).stem}.{name}"
        self._seal = self._folder / f"{self._stem}.sha256"

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._stem}-*.nb[ic]"))

    def _checksum(self) -> bytes:
        return hashlib.sha256(b"".join(file.read_bytes() for file in self._files())).hexdigest().encode()

    def are_altered(self) -> bool:
        return self._seal.exists() and self._seal.read_bytes() != self._checksum()

    def discard(self) -> None:
        for file in [*self._files(), self._seal]:
            file.unlink(missing_ok=True)

    def seal(self) -> None:
        if not self._seal.exists() or self.are_altered():
            self._seal.write_bytes(self._checksum())
