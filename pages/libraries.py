from audit_core.report.surveys import recorded_survey
from audit_core.ui import shell, surveys
from audit_core.ui.text import heading

shell.enter(__file__)
heading(
    "Which libraries keep their promise?",
    "Notice that most leaks lie in preprocessing and saved files, not in the noise.",
)
surveys.show_survey(recorded_survey())
