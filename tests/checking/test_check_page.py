import numpy as np
from streamlit.testing.v1 import AppTest

from audit_core.questions.check.examples import halves, people
from audit_core.ui.files.uploads import Upload
from tests.helpers import ROOT


def test_uploads_are_checked_once_their_doubtful_lines_are_decided():
    rng = np.random.default_rng(0)
    training, holdout = (side.to_csv(index=False).encode() for side in halves(people(400, rng), rng))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.query_params["runs"] = "100"
    files = {"synthetic": training, "table": training, "holdout": holdout + b"End of the export\n"}
    for kind, content in files.items():
        app.session_state[f"upload:{kind}"] = Upload(f"{kind}.csv", kind, content)
    app.run().switch_page("pages/check.py").run()
    assert "In the holdout" in app.error[0].value and not app.metric

    app.button(key="holdout:drop_lines:202").click().run()
    assert "Violation" in app.error[0].value and "--holdout-drop-lines 202" in app.code[0].value
    assert app.dataframe[1].value.iloc[:, 0].tolist() == app.dataframe[1].value.iloc[:, 1].tolist()
    assert not any("tight\\-audit" in text.value for text in (*app.markdown, *app.caption))

    app.selectbox(key="widget:check_claim").set_value("none").run()
    assert not app.error and not app.exception and [metric.label for metric in app.metric] == ["ε_emp"]

    app.button(key="remove:holdout").click().run()
    assert "Training (CSV)" in [button.label for button in app.get("download_button")]
