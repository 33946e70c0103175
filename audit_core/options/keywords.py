"""A public function's keywords, from its Request."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from audit_core.options.declaration import Declared, Request

Keywords = ParamSpec("Keywords")
Asked = TypeVar("Asked", bound=Request)
Answer = TypeVar("Answer")
_WIDTH = 112


def _parameter(option: Declared) -> inspect.Parameter:
    return inspect.Parameter(
        option.name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD if option.is_positional else inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if option.is_required else option.default,
        annotation=getattr(option.annotation, "__forward_arg__", option.annotation),
    )


def _entry(option: Declared) -> str:
    default = f" Default: {option.default_words}." if option.default_words else ""
    words = f"{option.name}: {option.description}{default}"
    return textwrap.fill(words, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False)


def with_keywords_of(
    request: Callable[Keywords, Asked],
) -> Callable[[Callable[[Asked], Answer]], Callable[Keywords, Answer]]:
    """Turn a function of one Request into a function of its options.

    Type checkers and editors read the keywords from the Request's constructor. `help` reads them from the signature
    and the docstring that are made here.
    """
    options = sorted(cast(type[Request], request).declared().values(), key=lambda each: not each.is_positional)

    def decorate(answer: Callable[[Asked], Answer]) -> Callable[Keywords, Answer]:
        @wraps(answer, assigned=("__module__", "__name__", "__qualname__"))
        def public(*args: Keywords.args, **kwargs: Keywords.kwargs) -> Answer:
            return answer(request(*args, **kwargs))

        cast(Any, public).__signature__ = inspect.signature(answer).replace(parameters=list(map(_parameter, options)))
        public.__doc__ = "\n".join([inspect.getdoc(answer) or "", "", "Args:", *map(_entry, options)])
        return public

    return decorate
