"""Compiling audited code so that its arithmetic, comparisons and numeric calls go through the switches.

Each operand is still evaluated once and in its own order, and every line keeps its number.
"""

from __future__ import annotations

import ast
import copy
import math
from collections.abc import Callable
from functools import partial
from types import CodeType
from typing import Any

import numpy as np

from . import sites
from .switches import LITERAL, PARTIAL, builtin_name

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
}
_ORDERINGS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_OTHER_NUMERIC_NAMES = """
    abs int float list tuple zip enumerate sorted min max sum round pow norm ppf isf ndtri erfinv logit expit softmax
    bisect bisect_left bisect_right nlargest nsmallest Series DataFrame to_numpy to_list idxmax idxmin sort_values rank
    sub mul div truediv radd rsub rmul lt le gt ge
"""
# Other calls are left alone, because a function may look at its caller's frame.
NUMERIC_NAMES = {
    name for name in (*dir(np), *dir(np.ndarray), *dir(math), *_OTHER_NUMERIC_NAMES.split()) if name[0] != "_"
} - {"append", "info", "load", "random", "bool", "str", "object"}
_BARE = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Name, ast.Constant, ast.Load, ast.operator, ast.USub, *_ORDERINGS)
_NEVER_NUMBERS = (ast.JoinedStr, ast.Dict, ast.Set, ast.Tuple)


def _is_sum(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub))


def _is_literal(node: ast.AST) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _is_no_number(node: ast.AST) -> bool:
    return isinstance(node, _NEVER_NUMBERS) or (isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes)))


def _draws_nothing(node: ast.AST) -> bool:
    """Whether it is made of bare names, constants, operators and the functions of `math`."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.keywords:
        return getattr(node.func.value, "id", "") == "math" and all(map(_draws_nothing, node.args))
    return isinstance(node, _BARE) and all(map(_draws_nothing, ast.iter_child_nodes(node)))


def _switch(name: str, at: ast.AST, *arguments: ast.expr) -> ast.Call:
    function = ast.copy_location(ast.Name(builtin_name(name), ast.Load()), at)
    return ast.copy_location(ast.Call(function, list(arguments), []), at)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self._file, self._is_in_gate = file, False

    def _left_alone(self, node: ast.AST) -> ast.AST:
        return node

    visit_arg = visit_MatchValue = visit_MatchMapping = _left_alone  # annotations and patterns
    visit_TypeAlias = visit_TypeVar = visit_ParamSpec = visit_TypeVarTuple = _left_alone

    def _apart_from(self, field: str, node: ast.AST) -> ast.AST:
        """Libraries read an annotation as text, and may evaluate it where there are no switches."""
        annotation = getattr(node, field)
        setattr(node, field, None)
        setattr(self.generic_visit(node), field, annotation)
        return node

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return self._apart_from("returns", node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self._apart_from("annotation", node)

    def _term(self, node: ast.expr) -> ast.expr:
        """An operand of a sum."""
        if isinstance(node, ast.BinOp) and _is_sum(node):
            return self._gated(node, partial(self._binary, is_partial=True))
        node = self.visit(node)
        # A whole number that is taken from an array cannot be known by its value.
        if isinstance(node, ast.Subscript) and isinstance(node.slice, (ast.Name, ast.Constant, ast.Tuple)):
            return _switch("getitem", node, node.value, node.slice)
        return node

    def _gated(self, node: Any, rewrite: Callable[[Any], Any]) -> Any:
        """Arithmetic that can draw nothing is also kept as it is, for the times when no noise is about."""
        if self._is_in_gate or not _draws_nothing(node):
            return rewrite(node)
        plain, self._is_in_gate = copy.deepcopy(node), True
        traced, self._is_in_gate = rewrite(node), False
        return ast.copy_location(ast.IfExp(ast.Name(builtin_name("awake"), ast.Load()), traced, plain), node)

    def _binary(self, node: ast.BinOp, *, is_partial: bool) -> Any:
        name, operands = _OPERATORS.get(type(node.op)), (node.left, node.right)
        if not name or all(map(_is_literal, operands)) or any(map(_is_no_number, operands)):
            return self.generic_visit(node)
        if not _is_sum(node):
            return _switch(name, node, *map(self.visit, operands))
        if any(map(_is_literal, operands)) and not any(map(_is_sum, operands)):
            name = f"{LITERAL}_{name}"
        elif is_partial:
            name = f"{PARTIAL}_{name}"
        return _switch(name, node, *map(self._term, operands))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return self._gated(node, partial(self._binary, is_partial=False))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        return _switch("neg", node, node.operand) if isinstance(node.op, ast.USub) and not _is_literal(node) else node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        name, target = _OPERATORS.get(type(node.op)), node.target
        is_count = name in ("add", "sub") and _is_literal(node.value)
        if not name or is_count or _is_no_number(node.value):
            return self.generic_visit(node)
        value = self._term(node.value) if name in ("add", "sub") else self.visit(node.value)
        # The parts of the target are needed twice, to read and to write, but may be evaluated only once.
        before: list[ast.stmt] = []
        kept: list[ast.expr] = []
        for part in {ast.Attribute: ["value"], ast.Subscript: ["value", "slice"]}.get(type(target), []):
            holder = builtin_name(part)
            before.append(ast.Assign([ast.Name(holder, ast.Store())], self.visit(getattr(target, part))))
            kept.append(ast.Name(holder, ast.Del()))
            setattr(target, part, ast.Name(holder, ast.Load()))
        read = type(target)(**{**dict(ast.iter_fields(target)), "ctx": ast.Load()})
        statements = [*before, ast.Assign([target], _switch(f"i{name}", node, read, value))]
        if kept:
            statements.append(ast.Delete(kept))
        return [ast.copy_location(statement, node) for statement in statements]

    def visit_Compare(self, node: ast.Compare) -> Any:
        return self._gated(node, self._comparison)

    def _comparison(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        names = [_ORDERINGS.get(type(each), "") for each in node.ops]
        if not all(names) or not all(isinstance(middle, ast.Name) for middle in node.comparators[:-1]):
            return node
        operands = [node.left, *node.comparators]
        links: list[ast.expr] = [_switch(name, node, *operands[at : at + 2]) for at, name in enumerate(names)]
        return links[0] if len(links) == 1 else ast.copy_location(ast.BoolOp(ast.And(), links), node)

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        if (getattr(node.func, "attr", None) or getattr(node.func, "id", None)) not in NUMERIC_NAMES:
            return node
        has_key = any(keyword.arg == "key" for keyword in node.keywords)
        call = _switch("keyed_call" if has_key else "call", node, node.func, *node.args)
        call.keywords = node.keywords
        return call

    def _arm(self, at: Any, side: str = "") -> ast.Call:
        return _switch("arm", at, ast.Constant(f"{self._file}:{at.lineno}{side}"), ast.Constant(True))

    def visit_If(self, node: ast.If) -> Any:
        arms = self._arm(node), self._arm(node, " else")
        self.generic_visit(node)
        for statements, arm in zip((node.body, node.orelse), arms, strict=True):
            statements.insert(0, ast.copy_location(ast.Expr(arm), node))
        return node

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        self.generic_visit(node)
        node.body = ast.BoolOp(ast.And(), [self._arm(node), node.body])
        node.orelse = ast.BoolOp(ast.And(), [self._arm(node, " else"), node.orelse])
        return node

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        self.generic_visit(node)
        if node.ifs:
            node.ifs.append(self._arm(node.ifs[0]))
        return node

    def visit_Return(self, node: ast.Return) -> Any:
        self.generic_visit(node)
        if node.value:
            mark = _switch("return", node, ast.Constant(f"{self._file}:{node.lineno}"))
            node.value = ast.Subscript(ast.Tuple([node.value, mark], ast.Load()), ast.Constant(0), ast.Load())
        return node


def compile_traced(
    source: bytes | str, file: str, mode: str = "exec", flags: int = 0, dont_inherit: bool = True
) -> CodeType:
    """As `compile` does. From now on, the lines of `file` count as audited code."""
    sites.audited_files.add(file)
    tree = ast.parse(source, file, mode)
    # Numba compiles a function's bytecode, in which it would not know the switches.
    if not any(_imports_numba(node) for node in getattr(tree, "body", ())):
        tree = ast.fix_missing_locations(_Rewriter(file).visit(tree))
    return compile(tree, file, mode, flags, dont_inherit)  # type: ignore[call-overload]


def _imports_numba(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Try):
        return any(map(_imports_numba, statement.body))
    if isinstance(statement, ast.Import):
        return any(alias.name.startswith("numba") for alias in statement.names)
    return isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("numba")
