"""What a factor of a formula reads, judged from its text and without running it."""

from __future__ import annotations

import ast
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

_NUMPY = ("np", "numpy")
_ROW_FUNCTIONS = {"I", "C", "where", "clip", "round"}
_ROW_METHODS = {"abs", "astype", "between", "clip", "eq", "fillna", "isna", "ne", "notna", "round"}
_CODINGS = {"Treatment", "Sum", "Helmert", "Diff", "treatment", "sum", "helmert", "diff"}
_ROW_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.cmpop, ast.Constant, ast.Name, ast.expr_context)


@dataclass(frozen=True)
class Expression:
    code: str
    variables: frozenset[str]
    """The columns of the data that it may read."""
    is_row_wise: bool
    """Whether a row's value is known to depend on no other row."""
    is_variable: bool
    """Whether it is a variable as it stands."""

    @classmethod
    def of(cls, code: str, columns: Collection[str]) -> Expression:
        if code in columns:
            return cls(code, frozenset([code]), is_row_wise=True, is_variable=True)
        try:
            tree = ast.parse(code.strip(), mode="eval").body
        except SyntaxError:
            return cls(code, frozenset(name for name in columns if name in code), is_row_wise=False, is_variable=False)
        return cls(
            code, _variables(tree, columns), _is_row_wise(tree), isinstance(tree, ast.Name) or bool(_quoted(tree))
        )


def _variables(tree: ast.expr, columns: Collection[str]) -> frozenset[str]:
    """Any name counts that is not called or looked into, since a formula may also read the caller's own arrays."""
    nodes = list(ast.walk(tree))
    tools = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    tools |= {id(node.value) for node in nodes if isinstance(node, ast.Attribute | ast.Subscript)}
    names = {node.id for node in nodes if isinstance(node, ast.Name) and (id(node) not in tools or node.id in columns)}
    keys = [node.attr for node in nodes if isinstance(node, ast.Attribute) and id(node) not in tools]  # as in frame.x
    keys += [_text(node.slice) for node in nodes if isinstance(node, ast.Subscript)]
    return frozenset(name for name in [*names, *keys, *map(_quoted, nodes)] if name)


def _is_row_wise(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        is_listed = isinstance(node, (*_ROW_SYNTAX, ast.Compare, ast.List, ast.Tuple))
        looks_across = isinstance(node, ast.MatMult | ast.In | ast.NotIn)
        return is_listed and not looks_across and all(map(_is_row_wise, ast.iter_child_nodes(node)))
    if _quoted(node):
        return True
    function, arguments = node.func, [*node.args, *(keyword.value for keyword in node.keywords)]
    if isinstance(function, ast.Name) and function.id == "C":  # a coding changes no more than the basis
        arguments = [each for each in arguments if not _is_coding(each)]
    if isinstance(function, ast.Attribute) and ast.unparse(function.value) not in _NUMPY:
        is_lookup = function.attr in ("isin", "map") and all(map(_is_literal, arguments))
        is_known = is_lookup or (function.attr in _ROW_METHODS and all(map(_is_row_wise, arguments)))
        fills_from_others = function.attr == "fillna" and bool(node.keywords)
        return is_known and not fills_from_others and _is_row_wise(function.value)
    name = _last_name(function)
    found = getattr(np, name, None)
    is_known = name in _ROW_FUNCTIONS or (isinstance(found, np.ufunc) and found.signature is None)
    return is_known and all(map(_is_row_wise, arguments))


def _is_coding(node: ast.expr) -> bool:
    if not isinstance(node, ast.Call):
        return _last_name(node) in _CODINGS
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
    return _last_name(node.func) in _CODINGS and all(map(_is_literal, arguments))


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(each, ast.Name) for each in ast.walk(node))


def _last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _quoted(node: ast.AST) -> str:
    """The variable of Q("a name"), or nothing."""
    is_quote = isinstance(node, ast.Call) and _last_name(node.func) == "Q" and len(node.args) == 1
    return _text(node.args[0]) if isinstance(node, ast.Call) and is_quote else ""


def _text(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
