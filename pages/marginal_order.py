import pandas as pd

from audit_core.questions.audit.studies import repeats, study_charts
from audit_core.ui import shell
from audit_core.ui.jobs import games
from audit_core.ui.views import studies
from audit_core.ui.widgets.text import chart, heading

shell.enter(__file__)
values = studies.sidebar(
    ["epsilon", "delta", "runs", "repeats", "out_size", "method"], ["columns", "synthetic_rows", "seed"]
)
heading(
    "Do wider marginals leak more?",
    "The paper's Figure 4: notice that the hybrid leak differs between orders only by luck, since the budget "
    "is the same; "
    "only how much of it reaches the synthetic rows changes.",
)
points = repeats.order_points(games.game_of(values).scenario, values["runs"], values["method"])


def show(rows: pd.DataFrame) -> None:
    """Draw the chart and the table of the audits that have finished."""
    variants = list(dict.fromkeys(point.labels["variant"] for point in points))
    chart(
        study_charts.order_chart(rows, variants),
        "μ_emp by marginal order, generator and threat model",
        studies.source(values),
    )
    studies.spread_table(rows, ["variant", "threat"])


studies.fill_in(points, values["repeats"], values["seed"], show)
