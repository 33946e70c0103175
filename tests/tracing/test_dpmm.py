"""dpmm's own code: what it spends, and its leaks at their lines."""

import pytest

from audit_core.options.groups import FitRequest
from audit_core.options.setup import set_up
from tests.helpers import long_case
from tests.tracing.corpus import traced


def test_mst_spends_a_third_on_each_part_but_for_one_marginal():
    trace = traced({"generator": "mst"}, pair_kind="ordinary")
    first, selection, later = trace.ledger.steps
    assert (first.share, later.share) == pytest.approx((1 / 3, 2 / 9))
    assert 0 <= selection.share <= 1 / 3 + 1e-9
    assert selection.where[0].endswith("mst.py:248")
    assert (trace.verdict, [finding.symptom for finding in trace.findings]) == ("none-found", ["floating-point"])


@pytest.mark.parametrize(
    ("code", "kind", "symptom", "line"),
    [
        ({"generator": "aim", "options": {"rounds": 1}}, "paper", "overspent", "aim.py:174"),
        ({"interface": "pipeline"}, "missing", "branch", "table_binner.py:216"),
        long_case({"domain": "inferred"}, "unseen", "shape", "mechanism.py:163"),
        long_case({"interface": "pipeline"}, "constant", "shape", "table_binner.py:234"),
        long_case({"interface": "pipeline"}, "boundary", "branch", "binners.py:556"),
        long_case({"interface": "pipeline"}, "ordinary", "file", "table_binner.py:459"),
        long_case({"generator": "privbayes"}, "correlated", "overspent", "priv_bayes.py:311"),
    ],
)
def test_a_leak_is_shown_at_its_line(code, kind, symptom, line):
    trace = traced(code, pair_kind=kind, most_fits=40)
    assert any(each.symptom == symptom and any(at.endswith(line) for at in each.where[:2]) for each in trace.findings)


@pytest.mark.long
@pytest.mark.parametrize("generator", ["mst", "aim"])
def test_all_columns_of_a_real_table_spend_nearly_all(generator, shared_data):
    request = FitRequest(generator=generator, delta=0.01, data=shared_data / "hmeq.csv")
    setup = set_up(request, searching=True)
    trace = traced(
        {"generator": generator}, battery=setup.battery, exposed=setup.exposed, pair_kind="exposed", most_fits=3
    )
    assert len(trace.ledger.pair.schema) == 13
    assert 0.95 <= trace.spent <= 1 + 1e-9
