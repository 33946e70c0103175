"""The generators whose spending is known, and how a trace's verdict on each is scored."""

import ast
import runpy
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from audit_core.game.play.workers import Workers
from audit_core.options.groups import SubjectOptions
from audit_core.questions.trace.search import Trace
from audit_core.subjects.registry import build_subject
from audit_core.tables.battery import Battery, usual_schema

FOLDER = Path(__file__).parent
FILES = [f"generators_{kind}" for kind in ("noise", "selection", "unusual", "faulty", "subtle", "libraries")]


def planned(code: dict[str, Any], *, relation: str = "add-remove", claim: str = "", **settings: Any) -> Trace:
    """A trace of the subject that `code` names, by default on the usual columns."""
    subject = build_subject(SubjectOptions(**code), whole=True)
    settings.setdefault("battery", Battery(usual_schema(coded=subject.takes_codes), relation, is_usual=True))
    return Trace(subject=subject, claim=subject.claim(relation, claim), **settings)


def traced(code: dict[str, Any], *, workers: Workers | None = None, **settings: Any) -> Trace:
    """The same, carried through."""
    trace = planned(code, **settings)
    for _ in trace.steps(workers or Workers(1)):
        pass
    return trace


@dataclass(frozen=True)
class Known:
    file: Path
    name: str

    @property
    def truth(self) -> Any:
        return _loaded(self.file)[self.name].truth

    def traced(self, **settings: Any) -> Trace:
        truth = self.truth
        code = {"mechanism": f"{self.file}:{self.name}", "delta": truth.delta}
        return traced(code, relation=truth.relation, claim=truth.claim, **settings)

    def score(self, trace: Trace) -> str:
        """A fault that comes out as a lead with its line is `lead`: only a game can convict on that."""
        if trace.verdict == "inconclusive":
            return "inconclusive" if self.truth.is_correct or not trace.leads else "lead"
        return "right" if self.truth.is_correct == (trace.verdict == "none-found") else "wrong"


@cache
def _loaded(file: Path) -> dict[str, Any]:
    sys.path.insert(0, str(FOLDER))
    try:
        return runpy.run_path(str(file))
    finally:
        sys.path.remove(str(FOLDER))


def _known_in(file: Path) -> list[Known]:
    functions = [node for node in ast.parse(file.read_text()).body if isinstance(node, ast.FunctionDef)]
    return [Known(file, function.name) for function in functions if function.decorator_list]


CORPUS = [known for name in FILES for known in _known_in(FOLDER / f"{name}.py")]
