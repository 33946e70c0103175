from audit_core.questions.survey.result import recorded_survey
from audit_core.ui import shell
from audit_core.ui.views import surveys
from audit_core.ui.widgets.text import heading

shell.enter(__file__)
heading(
    "Which library should I use, and how?",
    "Notice that the call matters: most leaks lie in preprocessing, seeds and saved files.",
)
surveys.show_survey(recorded_survey())
