"""What a Subject is handed beside its table: the budget, a number of rows, or the Schema's labels and ranges."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from audit_core.subjects.base import Subject
from audit_core.subjects.hosted.code import Code
from audit_core.subjects.hosted.process import Host, Lost
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.option_text import Option
from audit_core.subjects.releases import Halt

_ALL = ("epsilon", "delta", "schema", "rows")


def is_handed_schema(subject: Subject) -> bool:
    """False only for code that is known to get the raw table and nothing more.

    Both tables of a pair share one Schema, so no test can see what that Schema gives away. Code that reads its domain
    from the table for itself is tested like any other.
    """
    if subject.takes_codes:
        return True
    if isinstance(subject, Dpmm):
        return subject.encodes or subject.domain == "given"
    if isinstance(subject, Installed):
        return subject.library.defaults_take_schema or bool(dict(subject.options).get("public_schema"))
    return "schema" in declared_by(subject)


def declared_by(subject: Subject) -> Collection[str]:
    """What it takes of "epsilon", "schema", "rows" and all else that it is offered.

    Of a user's code only a host can tell: a signature may be inherited or wrapped, and none of it runs in this process.
    """
    return _declared_in_host(subject.code, subject.style, subject.options) if isinstance(subject, Hosted) else _ALL


@lru_cache(maxsize=1)
def _declared_in_host(code: Code, style: str, options: tuple[tuple[str, Option], ...]) -> Collection[str]:
    try:
        host = Host(replace(code, shortcut=""), style, Hosted(code=code, style=style, options=options).setup)
    except (Halt, Lost):  # the trace meets the same, and reports it
        return _ALL
    host.close()
    return host.declared
