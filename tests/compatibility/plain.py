"""Turns what the library returns into JSON's types. It reads public names only, and records no class's name or home."""

import dataclasses
import inspect
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
import pandas as pd


class Unordered(dict):
    """Names whose order means nothing."""


class Members(Mapping):
    """An object's public attributes and methods, in no order. Each is read only if it is asked for."""

    def __init__(self, subject):
        self._subject = subject
        self._protocols = {}
        if dataclasses.is_dataclass(subject):
            names = [field.name for field in dataclasses.fields(subject)]
            self._protocols["(fields)"] = {name: True for name in names if not name.startswith("_")}
        if hasattr(subject, "__len__"):
            self._protocols["(length)"] = len(subject)
        if isinstance(subject, tuple):
            self._protocols["(items)"] = list(subject._fields)

    def __iter__(self):
        inherited = dir(tuple) if isinstance(self._subject, tuple) else ()
        yield from self._protocols
        yield from (name for name in dir(self._subject) if not name.startswith("_") and name not in inherited)

    def __len__(self):
        return sum(1 for _ in self)

    def __contains__(self, name):
        return name in self._protocols or hasattr(self._subject, name)

    def __getitem__(self, name):
        return self._protocols[name] if name in self._protocols else plain(getattr(self._subject, name))


def plain(value):
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return plain(value.tolist())
    if value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value)):
        return None
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Fraction):
        return f"Fraction({value})"
    if isinstance(value, pd.DataFrame):
        return {"(index)": plain(value.index), **{str(name): plain(value[name].tolist()) for name in value}}
    if isinstance(value, pd.Series):
        return {"name": value.name, "index": plain(value.index), "values": plain(value.tolist())}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return [plain(item) for item in value]
    if inspect.isroutine(value):
        return inspect.signature(value)
    return Members(value)
