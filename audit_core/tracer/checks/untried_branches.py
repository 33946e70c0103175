"""Branches that wait for one outcome of a draw, which neither chance nor forcing gave. They are found in the source."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from audit_core.tracer.case import Case
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import Symptom

_EQUALITIES = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)


def _covers(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _without_indices(node: ast.expr) -> ast.expr:
    return _without_indices(node.value) if isinstance(node, ast.Subscript) else node


def branches_on_draw(tree: ast.AST, line: int, *, is_pick: bool) -> Iterator[int]:
    """Of each `if` that compares the draw on this line, itself or through the variable that it is put in.

    Unless it `is_pick`, only equality counts: any other comparison can be forced.
    """
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and _covers(node, line)]
    nodes = list(ast.walk(functions[-1])) if functions else []
    assignments = [node for node in nodes if isinstance(node, ast.Assign) and _covers(node, line)]
    names = {target.id for node in assignments for target in node.targets if isinstance(target, ast.Name)}

    def is_the_draw(side: ast.expr) -> bool:
        side = _without_indices(side)
        return side.id in names if isinstance(side, ast.Name) else isinstance(side, ast.Call) and _covers(side, line)

    for branch in (node for node in nodes if isinstance(node, ast.If | ast.IfExp)):
        tests = [node for node in ast.walk(branch.test) if isinstance(node, ast.Compare)]
        tests = [test for test in tests if is_pick or isinstance(test.ops[0], _EQUALITIES)]
        sides = [side for test in tests for side in (test.left, *test.comparators)]
        if any(map(is_the_draw, sides)):
            yield branch.lineno


def find_untried_branch(case: Case) -> None:
    """One of which the fits on this Pair took only one arm."""
    draws = [event for event in case.record.events if event.kind == terms.DRAW]
    for place, is_pick in {place: draw.is_pick for draw in draws for place in case.where(draw)[:1]}.items():
        file, _, number = place.rpartition(":")
        with suppress(SyntaxError):
            for line in branches_on_draw(ast.parse(case.code.source(file)), int(number), is_pick=is_pick):
                if len(case.fitter.arms & {f"{file}:{line}", f"{file}:{line} else"}) == 1:
                    case.find(Symptom.UNTRIED_BRANCH, (f"{file}:{line}",), also_at=(place,))
                    return
