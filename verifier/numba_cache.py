"""Compiled code is loaded when it is first used, from a cache on disk that is safe against damaged and stale files."""

import hashlib
import inspect
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Any

COMPILING = threading.Event()
"""Set while a function that is not in the cache is being compiled, which takes seconds."""

_ALL: list["Kernel"] = []


def cached(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """A decorator's result, which has the function's own signature."""
    return Kernel(compiler, function)


class Kernel:
    """Stands for `compiler()(function)`, in Python and in other compiled code."""

    def __init__(self, compiler: Callable[..., Any], function: Callable[..., Any]) -> None:
        self._compiler, self.py_func = compiler, function
        update_wrapper(self, function)
        _ALL.append(self)

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)

    @property
    def dispatcher(self) -> Any:
        if "_loaded" not in vars(self):
            from numba.core.compiler_lock import global_compiler_lock

            # Any other lock could deadlock, since kernels load those that they call.
            with _keeping_interrupts(), global_compiler_lock:
                self._loaded = vars(self).get("_loaded") or self._load()
        return self._loaded

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_

    def _load(self) -> Any:
        # Damaged files can raise anything. The second try is without them, and a fault in the function itself
        # surfaces in the last, which also serves where there is nowhere to write, as in a read-only container.
        is_outermost = not COMPILING.is_set()
        try:
            for afresh in False, True:
                with suppress(Exception):
                    files = _CacheFiles(self.py_func)
                    if afresh or not files.are_sealed():
                        COMPILING.set()
                        files.discard()
                    result = self._compiler(cache=True)(self.py_func)
                    files.seal()
                    return result
            COMPILING.set()
            return self._compiler()(self.py_func)
        finally:
            if is_outermost:
                COMPILING.clear()


@contextmanager
def _keeping_interrupts() -> Iterator[None]:
    """LLVM's callbacks and destructors would swallow Ctrl-C, so it is raised at the end. A compilation gets it too."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed = threading.Event()

    def handle(*_: object) -> None:
        pressed.set()
        if COMPILING.is_set():
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed.is_set():
            raise KeyboardInterrupt


def load_all(family: str = "") -> list[Any]:
    """The kernels of the modules imported so far that have this word in their names.

    Call it before threads share a long task: Ctrl-C cannot stop a compilation in any thread but the main one.
    """
    return [kernel.dispatcher for kernel in _ALL if family in kernel.py_func.__module__]


class _CacheFiles:
    """One function's files in Numba's cache, with a checksum.

    Numba would run damaged machine code, and would not notice a change to a function that is called from another file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        from numba.core.caching import FunctionCache

        self._function, self._folder = function, Path(FunctionCache(function).cache_path)
        name = function.__qualname__.replace("<", "").replace(">", "")
        self._stem = f"{Path(inspect.getfile(function)).stem}.{name}"
        self._seal = self._folder / f"{self._stem}.sha256"

    @cached_property
    def _sources(self) -> list[Path]:
        return sorted(_sources_of(self._function))

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._stem}-*.nb[ic]"))

    def _checksum(self) -> bytes:
        content = b"".join(file.read_bytes() for file in (*self._files(), *self._sources))
        return hashlib.sha256(content).hexdigest().encode()

    def are_sealed(self) -> bool:
        return self._seal.exists() and self._seal.read_bytes() == self._checksum()

    def discard(self) -> None:
        for file in [*self._files(), self._seal]:
            file.unlink(missing_ok=True)

    def seal(self) -> None:
        if not self.are_sealed():
            self._seal.write_bytes(self._checksum())


def _sources_of(function: Callable[..., Any]) -> set[Path]:
    """The files of a function, and of the compiled functions and intrinsics that it calls."""
    found = {Path(inspect.getfile(function))}
    for name in function.__code__.co_names:
        called = getattr(function.__globals__.get(name), "__wrapped__", None)
        if inspect.isfunction(called) and called is not function:
            found |= _sources_of(called)
    return found
