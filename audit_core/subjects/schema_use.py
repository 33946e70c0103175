"""Whether a Subject is handed any of the Schema's labels, ranges or gaps, or codes that were made from them."""

from audit_core.subjects.base import Subject
from audit_core.subjects.hosted.process import Host, Lost
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.releases import Halt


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
    return not isinstance(subject, Hosted) or _declares_schema(subject)


def _declares_schema(subject: Hosted) -> bool:
    """Only a host can tell: a signature may be inherited or wrapped, and no user's code runs in this process."""
    try:
        host = Host(subject.code, subject.style, {"takes_codes": False, "options": dict(subject.options)})
    except (Halt, Lost):  # the trace meets the same, and reports it
        return True
    host.close()
    return "schema" in host.declared
