import os
import subprocess
import sys

import pytest

WORKER = """
import os, sys
from pathlib import Path
from audit_core.game.play import priority
priority._AUTOGROUP = Path(sys.argv[1])
priority.step_back(for_other_programs=sys.argv[2] == "True")
print(os.nice(0), os.getsid(0))
"""


@pytest.mark.parametrize("for_other_programs", [False, True])
def test_a_worker_steps_back_and_never_lowers_the_session_of_its_parent(tmp_path, for_other_programs):
    (autogroup := tmp_path / "autogroup").touch()
    words = [sys.executable, "-c", WORKER, str(autogroup), str(for_other_programs)]
    niceness, session = map(int, subprocess.check_output(words).split())
    assert niceness == min(19, os.nice(0) + 10)
    assert (session != os.getsid(0)) == (autogroup.read_text() == "10") == for_other_programs
