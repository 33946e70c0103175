"""Installing a library, from wheels that the tests make: whole and as pinned, or not at all."""

import os
import signal
import socket
import subprocess
import sys
import zipfile
from dataclasses import replace

import psutil
import pytest

from audit_core import InputError
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.environments import is_installed, python_for
from tests.helpers import ROOT, long_case, wait_until

OVERRIDE = 'override-dependencies = ["tiny==2.0"]\n'
INSTALL = """
import pathlib, sys
from audit_core.subjects.libraries.environments import python_for
from tests.subjects.test_environments import tiny
python_for(tiny(pathlib.Path(sys.argv[1])))
"""
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the signals and the place of uv.toml are those of Unix")


def tiny(folder):
    (folder / "pins.txt").write_text("tiny==1.0")
    return replace(LIBRARIES["privsyn"], name="tiny", distribution="tiny", folder=folder, python=sys.executable)


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """The user's own uv.toml. It alone says where the wheels are."""
    (wheels := tmp_path / "wheels").mkdir()
    for version in ("1.0", "2.0"):
        with zipfile.ZipFile(wheels / f"tiny-{version}-py3-none-any.whl", "w") as wheel:
            about = f"tiny-{version}.dist-info"
            wheel.writestr("tiny.py", f"print({version})")
            wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}\n")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{about}/RECORD", "")
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv-cache"))
    (file := tmp_path / "config" / "uv" / "uv.toml").parent.mkdir(parents=True)
    file.write_text(f'no-index = true\nfind-links = ["{wheels}"]\n')
    return file


@pytest.mark.parametrize(("name", "text"), [("pyproject.toml", f"[tool.uv]\n{OVERRIDE}"), ("uv.toml", OVERRIDE)])
def test_neither_the_current_folder_nor_a_variable_replaces_a_pin(settings, tmp_path, monkeypatch, name, text):
    (tmp_path / name).write_text(text)  # it is above the cache, too
    (tmp_path / "other.txt").write_text("tiny==2.0")
    monkeypatch.chdir(tmp_path)
    for variable in ("UV_OVERRIDE", "UV_CONSTRAINT"):
        monkeypatch.setenv(variable, str(tmp_path / "other.txt"))
    monkeypatch.setenv("UV_PROJECT", str(tmp_path))
    assert subprocess.check_output([python_for(tiny(tmp_path)), "-c", "import tiny"], text=True) == "1.0\n"


def test_a_pin_that_was_replaced_all_the_same_is_refused(settings, tmp_path, cache):
    settings.write_text(settings.read_text() + OVERRIDE)
    with pytest.raises(InputError, match=r"for tiny==1\.0, uv installed 2\.0"):
        python_for(tiny(tmp_path))
    assert not list((cache / "environments").iterdir())


@pytest.mark.parametrize("variable", ["TIGHT_AUDIT_CACHE", "UV_CACHE_DIR"])
def test_a_cache_that_cannot_be_written_gives_one_message(settings, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, str(settings / "below a file"))
    with pytest.raises(InputError, match=r"^Cannot install tiny.*Not a directory"):
        python_for(tiny(tmp_path))
    assert not is_installed(tiny(tmp_path))


@pytest.mark.parametrize("ending", ["SIGKILL", long_case("SIGTERM"), long_case("SIGINT")])
def test_an_install_that_is_ended_leaves_neither_uv_nor_a_folder(settings, tmp_path, cache, monkeypatch, ending):
    def is_over(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as index:  # which never answers
        index.settimeout(60)
        settings.write_text(f'index-url = "http://127.0.0.1:{index.getsockname()[1]}/simple"\n')
        words = [sys.executable, "-c", INSTALL, tmp_path]
        with subprocess.Popen(words, cwd=ROOT, stderr=subprocess.PIPE, text=True) as installer, index.accept()[0]:
            children = psutil.Process(installer.pid).children(recursive=True)
            assert "uv" in [child.name() for child in children] and list((cache / "environments").iterdir())
            installer.send_signal(getattr(signal, ending))
            wait_until(lambda: all(map(is_over, children)), seconds=20)
            assert not list((cache / "environments").iterdir())
            assert ("was interrupted, and nothing was kept" in installer.stderr.read()) == (ending == "SIGINT")
