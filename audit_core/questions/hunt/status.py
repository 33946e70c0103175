"""What a hunt says of itself while it goes on."""

from audit_core.present.progress import Status
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.words import event_words


def hunt_status(hunt: Hunt) -> Status:
    """Its news are its findings."""
    found = [
        f"Found on the {each.trial.pair_kind} pair: {event_words(each.event, each.trial.pair)}"
        for each in hunt.findings
    ]
    return Status(hunt.progress, f"{hunt.activity}; {hunt.runs:,} runs so far", found)
