"""Rewriting audited modules as they are imported, in memory only, and preparing libraries that draw noise."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from . import fit
from .rewriter import compile_traced

# General tools, which are large and hold no mechanism. A source stands in for those that draw noise.
_TOOLS = """
    numpy scipy pandas sklearn polars pyarrow jax jaxlib torch tensorflow keras numba llvmlite xgboost lightgbm sympy
    statsmodels networkx matplotlib seaborn PIL joblib cloudpickle dill threadpoolctl psutil tqdm rich dateutil pytz
    tzdata six packaging setuptools pkg_resources typing_extensions attr attrs pydantic yaml faker requests urllib3
    optax chex absl ml_dtypes opt_einsum narwhals sqlalchemy antlr4 cachetools platformdirs wrapt deprecated pytest
    _pytest pluggy hypothesis IPython opendp diffprivlib audit_core
    torchgen functorch torchvision triton mpmath transformers tokenizers accelerate peft datasets huggingface_hub
    fsspec monai fastai fastcore tsai shap optuna lifelines autograd pycox torchtuples loguru jinja2 redis
"""
_TOOL_NAMES = frozenset(_TOOLS.split())


class _Loader(SourceFileLoader):
    rewrites = False
    prepare: Callable[[ModuleType], None] | None = None

    def get_code(self, fullname: str) -> CodeType | None:
        if self.rewrites:  # and so no cached bytecode is read or written
            return compile_traced(self.get_data(self.path), self.path)
        return super().get_code(fullname)

    def exec_module(self, module: ModuleType) -> None:
        # A module is imported in the first fit only, so what it draws meanwhile could not be replayed.
        with fit.paused():
            super().exec_module(module)
        if self.prepare:
            self.prepare(module)


class _Finder:
    def __init__(self, own: Sequence[str], preparations: dict[str, Callable[[ModuleType], None]]) -> None:
        self._own, self._preparations = own, preparations

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        rewrites = name in self._own or not (package in _TOOL_NAMES or package in sys.stdlib_module_names)
        if not rewrites and name not in self._preparations and not fit.current():
            return None
        others = [finder for finder in sys.meta_path if finder is not self] or [PathFinder]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            loader = spec.loader = _Loader(name, spec.origin)
            loader.rewrites, loader.prepare = rewrites, self._preparations.get(name)
        return spec


def install(own: Sequence[str], preparations: dict[str, Callable[[ModuleType], None]]) -> None:
    """`own` are modules of the auditor that count as audited code. Each preparation is given its module once loaded."""
    sys.meta_path.insert(0, _Finder(own, preparations))
    for name, prepare in preparations.items():
        if name in sys.modules:
            prepare(sys.modules[name])


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _outline(code: CodeType) -> tuple[object, ...]:
    return code.co_name, code.co_firstlineno, code.co_freevars, code.co_varnames[: code.co_argcount]


def _content(code: CodeType) -> list[object]:
    """Enough to tell that a file was edited after the function was made."""
    return [
        (each.co_names, [repr(value) for value in each.co_consts if not isinstance(value, CodeType)])
        for each in _nested(code)
    ]


def rewrite_unpickled(sources: dict[str, str]) -> Callable[[ModuleType], None]:
    """A preparation for cloudpickle. A function from a notebook or a script arrives as bytecode, and is made anew.

    `sources` has the text of each file or cell that it may come from. If it is in none of them, it stays as it is.
    """

    @cache
    def compiled(file: str) -> tuple[CodeType, ...]:
        try:
            return compile(sources[file], file, "exec", dont_inherit=True), compile_traced(sources[file], file)
        except SyntaxError:
            return ()

    def rewritten(code: CodeType) -> CodeType:
        for whole in filter(None, map(compiled, sources)):
            plains, traced = ([each for each in _nested(own) if _outline(each) == _outline(code)] for own in whole)
            for old, new in zip(plains, traced, strict=False):
                if _content(old) == _content(code):
                    return new
        return code

    def prepare(module: Any) -> None:
        make = module._make_function
        module._make_function = lambda code, *rest: make(rewritten(code), *rest)

    return prepare
