"""One row of a survey as plain data: what is known of the library, and what was measured."""

from collections.abc import Mapping, Sequence

from audit_core.bounds.verdict import INCONCLUSIVE, NONE_FOUND, VIOLATION
from audit_core.hunting import locating
from audit_core.hunting.inquiry import Inquiry
from audit_core.hunting.search import Hunt
from audit_core.option_text import Option
from audit_core.report.hunt_records import hunt_record
from audit_core.report.records import Record
from audit_core.report.trace_records import trace_record
from audit_core.report.trace_words import FINDING_WORDS, UNBOUNDED
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.library import Library
from audit_core.tracing.examining import Examination
from audit_core.tracing.ledger import ESCAPES, Standing, Symptom

DEFAULTS, ADJUSTED = "defaults", "safe"  # as saved surveys spell them
_INSTALLED_IN = "/site-packages/"
OF_THE_LIBRARY = (
    *ESCAPES,
    Symptom.REUSED_NOISE,
    Symptom.EXPOSED_NOISE,
    Symptom.FIXED_SEED,
)  # and no limit of the trace
_OF_A_FINDING = (
    *("pair", "event", "count_out", "count_in", "runs_each", "visible_in", "outside_domain", "breaks_claim"),
    *("remedy", "kind", "cause", "on_stock", "command"),
)


def hunt_part(hunt: Hunt) -> Record:
    """What a row keeps of a finished hunt."""
    record = hunt_record(hunt, scripts=False)
    best = min((power for power in record["powers"] if power["share"]), key=lambda power: power["share"], default=None)
    would_catch = None
    if best:
        would_catch = {key: best[key] for key in ("kind", "mu", "share")} | {"multiple": record["would_catch"]}
    return {
        "verdict": record["verdict"],
        "reason": record["summary"],
        "findings": [{key: finding[key] for key in _OF_A_FINDING} for finding in record["findings"]],
        "epsilon_emp": record["epsilon_emp"],
        "runs": record["runs"],
        "would_catch": would_catch,
    }


def _line(where: Sequence[str]) -> str:
    """The innermost line that is the library's own, without this machine's folders."""
    places = [place.replace("\\", "/") for place in where]
    installed = [place.rpartition(_INSTALLED_IN)[2] for place in places if _INSTALLED_IN in place]
    own = [place for place in installed if not place.startswith(("audit_core/", "opacus/"))] or installed
    return own[0] if own else "in no line that the trace follows"


def _finite(share: float) -> float | None:
    return share if share < UNBOUNDED else None


def trace_part(inquiry: Inquiry) -> Record:
    """What a row keeps of a finished trace: its dearest Ledger, its findings and its leads."""
    record = trace_record(inquiry, scripts=False)
    ledger = inquiry.trace.ledger
    if ledger and not ledger.is_settled:  # then none is to be preferred, and the dearest says most
        ledger = max(inquiry.trace.ledgers, key=lambda each: (not each.pair.outside_domain, each.spent))
    steps = [
        {"where": _line(step.where), "kind": step.kind.value, "calls": step.calls, "share": _finite(step.share)}
        for step in (ledger.steps if ledger else ())
    ]
    findings = [
        {
            "where": _line(finding["where"]),
            "kind": finding["kind"],
            "pair": finding["pair"],
            "outside_domain": finding["outside_domain"],
            "words": finding["title"],
            "is_escape": finding["kind"] in OF_THE_LIBRARY,
        }
        for finding in record["findings"]
    ]
    return {
        "relation": inquiry.trace.claim.relation,
        **{key: record[key] for key in ("verdict", "summary", "fits", "command")},
        "pairs": sum(kind["traced"] for kind in record["pairs"]),
        "spent": _finite(ledger.spent) if ledger else None,
        "pair": ledger.pair_kind if ledger else None,
        "is_settled": bool(ledger and ledger.is_settled),
        "steps": steps,
        "findings": findings,
    }


def on_stock(kind: LeakKind, traced: Examination) -> str:
    """What a trace of the untouched library showed on the pair of a finding of this kind."""
    lead = locating.behind(kind, [each for each in traced.findings if each.standing != Standing.NOTE])
    if lead:
        return f"confirmed by a trace ({_line(lead.where)}: {FINDING_WORDS[lead.symptom].title})"
    return "not confirmed for lack of time" if traced.is_cut_short else "not confirmed by a trace"


def no_hunt(reason: str) -> Record:
    """In place of `hunt_part`, where no game was played."""
    return {
        "verdict": INCONCLUSIVE,
        "reason": reason.partition("\n")[0].strip(),  # a traceback would name this machine's folders
        "findings": [],
        "epsilon_emp": 0.0,
        "runs": 0,
        "would_catch": None,
    }


def standing_of(row: Record) -> str:
    """The hunt's verdict and the trace's together. Only the relation that the library is held to counts."""
    trace = next(iter(row.get("traces", ())), None)
    if row["verdict"] == VIOLATION or not trace:
        return row["verdict"]
    if trace["verdict"] != INCONCLUSIVE:
        return trace["verdict"]
    # A trace that could not follow the code leaves the word to the hunt. One that saw the target escape does not.
    has_escape = any(finding["is_escape"] for finding in trace["findings"])
    return NONE_FOUND if row["verdict"] == NONE_FOUND and not has_escape else INCONCLUSIVE


def facts_of(library: Library, algorithm: str, options: Mapping[str, Option]) -> Record:
    """All that a row says without any measurement."""
    own, promise = library.algorithms[algorithm], library.promise
    return {
        "library": library.name,
        "algorithm": algorithm,
        "version": library.version,
        "options": dict(options),
        "settings": ADJUSTED if options else DEFAULTS,
        "caveat": own.caveat,
        "promise": {"quotation": promise.quotation, "where": promise.where, "relation": promise.relation},
        "calibrated_for": library.calibrated_for,
        "call": library.adjusted_call if options else library.call,
        "departures": [*library.departures, *own.departures],
        "saves": library.saves,
        "invites_pickling": library.invites_pickling or own.invites_pickling,
    }


def with_causes(findings: Sequence[Record], library: Library, settings: Mapping[str, Option]) -> list[Record]:
    """Each finding with the cause that is known today, unless its hunt named one from the tables themselves."""
    explained = []
    for finding in findings:
        cause = None if finding["cause"] else library.cause_of(LeakKind(finding["kind"]), settings)
        explained.append(finding | {"cause": f"{cause.source} {cause.warning}".strip()} if cause else finding)
    return explained


def with_remedies(rows: Sequence[Record]) -> list[Record]:
    """A finding's remedy is the same algorithm's adjusted call, and only if this survey found nothing in that."""
    clean = {
        (row["library"], row["algorithm"]): row["call"]
        for row in rows
        if row["settings"] == ADJUSTED and row["standing"] == NONE_FOUND
    }
    result = []
    for row in rows:
        call = clean.get((row["library"], row["algorithm"]))
        remedy = f"{call}." if call else "None came out clean in this survey."
        result.append(row | {"findings": [finding | {"remedy": remedy} for finding in row["findings"]]})
    return result
