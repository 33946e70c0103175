"""Starting the app, from a checkout or from an installed copy."""

import os
import subprocess
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def serve(host: str, port: int | None, headless: bool) -> int:
    """Run Streamlit until it ends, and give its exit status."""
    installed = _PACKAGE / "site" / "app.py"
    script = installed if installed.exists() else _PACKAGE.parent / "app.py"
    # Streamlit reads the .streamlit folder beside the script, wherever it is started.
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.address={host}"]
    command += [f"--server.port={port}"] if port is not None else []
    command += ["--server.headless=true"] if headless else []
    if os.name == "posix":
        os.execv(sys.executable, command)  # so that a signal to this process reaches the server
    return subprocess.call(command)
