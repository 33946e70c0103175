"""The page What ε buys, which is the app's `plan`."""

import io

import pandas as pd

from audit_core.questions.audit.studies.samples import sample_table
from audit_core.questions.plan.answer import plan
from audit_core.questions.plan.words import percent
from tests.ui.test_pages import figures, opened, settled


def test_it_shows_the_librarys_figures_and_keeps_a_links_delta():
    app = opened("what_epsilon_buys", accuracy="65.0", releases="2")
    table = pd.read_csv(io.BytesIO(sample_table()))
    result = plan(data=table, tolerable_accuracy=0.65, releases=2, epsilons=[], jobs=1)
    assert figures(app) == {
        "ε for 65%": f"{result.epsilon:g}",
        "δ": "1e-06",
        "Membership": percent(result.accuracy),
        "Error": percent(result.points[0]["error"]),
    }
    assert any("only the 1,000 synthetic rows" in caption.value for caption in app.caption) and not app.warning

    app.query_params.update(delta="0.001")
    settled(app.run())
    assert figures(app)["δ"] == "0.001" and "too large" in app.warning[0].value
