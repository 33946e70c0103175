"""The settings of a hunt as it was made."""

from audit_core.errors import given
from audit_core.options.declaration import Settings
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.request import HuntRequest, SearchRequest


def search_settings(hunt: Hunt, request: type[SearchRequest] = HuntRequest) -> Settings:
    """The keyword arguments of `hunt`, or of the `request` that the hunt is a part of."""
    plan, declared = hunt.plan, request.declared()
    settings = given(**plan.subject.settings() | hunt.origin | {"pair": plan.only_kind or None})
    probe = {} if plan.probe == request.probe else {"probe": plan.probe}
    claim = {"relation": plan.claim.relation, "claim": plan.claim.kind, "seed": int(plan.seed)}
    settings |= {**probe, **claim} if request is HuntRequest else {**claim, **probe}  # as in saved results
    return {name: value for name, value in settings.items() if name in declared}
