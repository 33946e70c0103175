"""The generators whose spending is known, and how a trace's verdict on each is scored."""

import ast
import runpy
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from audit_core.game.workers import Workers
from audit_core.subjects.registry import build_subject
from audit_core.tracing.search import Trace

FOLDER = Path(__file__).parent
FILES = ("generators_noise", "generators_selection", "generators_faulty", "generators_libraries")


@dataclass(frozen=True)
class Known:
    file: Path
    name: str

    @property
    def truth(self) -> Any:
        return _loaded(self.file)[self.name].truth

    def traced(self, **settings: Any) -> Trace:
        subject = build_subject(mechanism=f"{self.file}:{self.name}", delta=self.truth.delta)
        trace = Trace(subject=subject, claim=subject.claim(self.truth.relation, self.truth.claim), **settings)
        for _ in trace.steps(Workers(1)):
            pass
        return trace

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
