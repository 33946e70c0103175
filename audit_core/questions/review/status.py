"""What a review says of itself while it goes on."""

from audit_core.present.progress import Status
from audit_core.questions.review.review import Review
from audit_core.questions.trace.status import trace_status


def review_status(review: Review) -> Status:
    """That of the part under way."""
    if review.is_releasing:
        return Status(0.99, "Fitting the table to publish, with no shortcut. That can take many minutes")
    traced = trace_status(review.inquiry)
    fits = f"Measuring the accuracy: {review.planning.done:,} of {review.planning.planned:,} fits"
    return Status(review.progress, fits if review.is_planning else traced.words, traced.news)
