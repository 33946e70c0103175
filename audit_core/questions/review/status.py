"""What a review says of itself while it goes on."""

from audit_core.present.progress import Status
from audit_core.questions.review.review import Review
from audit_core.questions.trace.status import trace_status


def review_status(review: Review) -> Status:
    """That of the part under way."""
    traced = trace_status(review.inquiry)
    fits = f"Measuring the accuracy: {review.planning.done:,} of {review.planning.planned:,} fits"
    return Status(review.progress, fits if review.is_planning else traced.words, traced.news)
