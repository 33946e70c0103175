"""Which code played a run: the versions that results name, and the digest that keys the cache."""

import hashlib
import platform
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from audit_core.version import __version__

_LIBRARIES = ("dpmm", "opendp", "numpy", "scipy", "pandas", "scikit-learn", "xgboost", "xgboost-cpu")


@cache
def library_versions() -> dict[str, str]:
    """The versions of this package, of Python, and of each installed library that can change a result."""
    versions = {"tight-audit": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


@cache
def code_digest() -> str:
    """A hash of the code that plays runs. Runs are reused, or taken from a cluster's worker, only where it matches.

    It covers source text too: a dpmm edited in place keeps its version number but must be audited anew.
    """
    # XGBoost plays no run, and has another name on macOS, so it must not keep a Mac from a Linux cluster.
    playing = {name: version for name, version in library_versions().items() if not name.startswith("xgboost")}
    digest = hashlib.sha256(repr({**playing, "python": platform.python_version_tuple()[:2]}).encode())
    for package in ("audit_core", "dpmm"):
        spec = find_spec(package)
        if spec and spec.origin:
            root = Path(spec.origin).parent
            # An installed copy carries the pages in site/, and a checkout does not.
            for source in sorted(set(root.rglob("*.py")) - set(root.glob("site/**/*.py")), key=Path.as_posix):
                digest.update(source.read_bytes().replace(b"\r\n", b"\n"))  # as git may check it out on Windows
    return digest.hexdigest()
