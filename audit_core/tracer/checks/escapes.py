"""Naming what differed between the fits on the two tables, and the line at which it began."""

from collections.abc import Sequence

from audit_core.tracer.accounts import Account, Parting
from audit_core.tracer.case import Case
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import Symptom

_OF_PARTING = {
    terms.SHAPE: Symptom.SHAPE,
    terms.SCALE: Symptom.SCALE,
    terms.PARAMETERS: Symptom.PARAMETERS,
    terms.BRANCH: Symptom.BRANCH,
}
_OF_PART = {
    terms.RELEASE: Symptom.RELEASE,
    terms.ROW_COUNT: Symptom.ROW_COUNT,
    terms.FILE: Symptom.FILE,
    terms.EXCEPTION: Symptom.EXCEPTION,
}
_MAY_FOLLOW_A_BRANCH = (Symptom.SHAPE, Symptom.SCALE, Symptom.BRANCH, Symptom.RELEASE)


def find_escape(case: Case, own: Account, neighbour: Account) -> None:
    """Only the first difference is reported, since it may explain all later ones. `own` is a fit with the target."""
    parts = {escape.part: escape.where for escape in reversed(neighbour.escapes)}
    parting = _most_telling(case, case.partings(neighbour))
    facts: dict[str, object] = {}
    if terms.EXCEPTION in parts and (own.error is None) != (neighbour.error is None):
        is_refusal = case.pair.outside_domain and own.error is not None
        if is_refusal:
            case.is_void, case.is_settled = True, False
        case.find(Symptom.REFUSAL if is_refusal else Symptom.EXCEPTION, parts[terms.EXCEPTION], **facts)
        return
    if parting:
        symptom, where = _symptom_of(case, parting), neighbour.stacks[parting.site]
        if terms.ROW_COUNT in parts and (symptom == Symptom.ROW_DRAWS or parting.kind != terms.ADDITION):
            symptom, where = Symptom.ROW_COUNT, where[parting.given_rows :]
        if symptom == Symptom.SCALE and parting.scales:
            facts["raw_scales"] = tuple(parting.scales)
    elif parts:
        first = neighbour.escapes[0]
        symptom, where = _OF_PART[first.part], first.where
    else:
        return
    if symptom in _MAY_FOLLOW_A_BRANCH and (branch := _first_branch(case, own, neighbour, parting)):
        where, facts["at_branch"] = (branch, *where), True
    case.find(symptom, where, **facts)


def _most_telling(case: Case, partings: Sequence[Parting]) -> Parting | None:
    """The first. But if that is noise which was drawn ahead, its step is named, where that differs too."""
    if (
        partings
        and partings[0].is_loose
        and partings[0].is_used
        and _symptom_of(case, partings[0]) != Symptom.ROW_DRAWS
    ):
        step = next((parting for parting in partings if not parting.is_loose), None)
        if step and step.kind == terms.ADDITION:
            return step
    return partings[0] if partings else None


def _symptom_of(case: Case, parting: Parting) -> Symptom:
    if any(map(case.is_per_row, case.at_sites([parting.site]))) and parting.how != terms.SCALE:
        return Symptom.ROW_DRAWS
    return Symptom.UNFOLLOWED_NOISE if parting.kind == terms.MIXING else _OF_PARTING[parting.how]


def _first_branch(case: Case, own: Account, neighbour: Account, parting: Parting | None) -> str:
    """The first line with an arm that only one fit ever took, if it took that before they parted."""
    found: list[tuple[int, str]] = []
    # A first fit on either table also takes the arms that fill caches.
    for arms, others in ((own.arms, set(neighbour.arms)), (neighbour.arms, {*own.arms, *case.record.arms})):
        found += [(turn, arm) for turn, arm in enumerate(arms) if arm not in others][:1]
    if not found or (parting and min(found)[0] > parting.arms):
        return ""
    return min(found)[1].removesuffix(" else")
