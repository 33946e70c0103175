"""Rewritten code computes what the original does, in the same order and on the same lines."""

import builtins
import traceback

import numpy as np
import pytest

from audit_core.tracer.in_host import switches
from audit_core.tracer.in_host.rewriter import compile_traced

SOURCE = """
import numpy as np
seen = []
def note(value):
    seen.append(value)
    return value

class Base:
    total = 1 + 2 * 3
    total += -total
    def sum(self, x: int = 2 - 1) -> "int":
        return x ** 2

class Child(Base):
    __hidden = 4
    def sum(self):
        self.__hidden *= 2
        return super().sum() + self.__hidden

grid, alias = (np.arange(6.0).reshape(2, 3),) * 2
grid[note(0), note(1):] += note(5) - note(2)
grid @= np.eye(3)
items = same = [1]
items += [2] * 2
chained = [note(1) < x <= note(3) for x in range(5) if x % 2]
text = "%d" % 3 + f"{1 + len(items)}"
match -1 + 2j:
    case -1 + 2j:
        matched = max((x for x in items), key=lambda x: -x) if items else None
result = [seen, Base.total, Child().sum(), alias.tolist(), same, chained, text, matched, sorted(vars(Child()))]
"""


@pytest.fixture(autouse=True)
def installed():
    before = set(vars(builtins))
    switches.install()
    yield
    for name in set(vars(builtins)) - before:
        delattr(builtins, name)


def test_the_results_and_their_order_are_unchanged():
    plain, traced = {}, {}
    exec(compile(SOURCE, "plain.py", "exec"), plain)
    exec(compile_traced(SOURCE, "traced.py"), traced)
    assert traced["result"] == plain["result"]
    assert traced.keys() == plain.keys()
    assert np.shares_memory(traced["grid"], traced["alias"])


def test_an_exception_keeps_its_line():
    with pytest.raises(ZeroDivisionError) as raised:
        exec(compile_traced("x = 0\n\ny = [\n    1 / x\n]", "traced.py"), {})
    assert traceback.extract_tb(raised.tb)[-1].lineno == 4


def test_annotations_keep_their_text_and_the_code_beside_them_is_rewritten():
    source = """
from __future__ import annotations
limit: Annotated[int, max(n - 1, 0)] = 3
class Settings:
    size: Size[n + 1 if n < 2 else -n]
def f(x: Size[n * 2], *rest: Size[-n]) -> Size[n + 1]:
    y: Size[n] = x + x
async def g() -> Size[abs(n)]: ...
result = [__annotations__, Settings.__annotations__, f.__annotations__, g.__annotations__]
"""
    plain, traced = {}, {}
    exec(compile(source, "plain.py", "exec"), plain)
    exec(compile_traced(source, "traced.py"), traced)
    assert traced["result"] == plain["result"]
    assert switches.builtin_name("add") in traced["f"].__code__.co_names
