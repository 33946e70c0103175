"""What a trace says of itself while it goes on."""

from audit_core.present.progress import Status
from audit_core.present.words import place
from audit_core.questions.hunt.status import hunt_status
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.questions.trace.words import FINDING_WORDS
from audit_core.tracer.ledger import Standing


def trace_status(inquiry: Inquiry) -> Status:
    """Its news are its leads."""
    trace = inquiry.trace
    tried = f"Pairs of tables tried: {len(trace.examinations):,}. Fits: {trace.fits:,}"
    leads = [
        f"At {place(list(finding.where))}, {FINDING_WORDS[finding.symptom].title}."
        for finding in trace.findings
        if finding.standing != Standing.NOTE
    ]
    return Status(inquiry.progress, hunt_status(inquiry.hunt).words if inquiry.hunt else tried, leads)
