"""A user's script as the function `play` of a finding's own script, which needs nothing of this package."""

from collections.abc import Mapping

from audit_core.subjects.hosted.code import Code

_PLAY = '''import builtins
import io
import os
from unittest import mock

SCRIPT, ARGUMENTS, DATA = {path!r}, {arguments!r}, {data!r}
CELLS = {cells}
sys.path.insert(0, os.path.dirname(SCRIPT))


def play(table, schema, folder):
    """The script gets this table wherever it reads its own, and all that it writes goes into `folder`."""
    given, out, plain_open = folder / "given.csv", folder / "out.csv", io.open
    table.to_csv(given, index=False, **{dialect!r})

    def redirected(file, mode="r", *rest, **named):
        if isinstance(file, (str, os.PathLike)) and os.path.realpath(file) == DATA:
            file = given
        elif isinstance(file, (str, os.PathLike)) and set(mode) & set("wax"):
            file = folder / Path(file).name
        return plain_open(file, mode, *rest, **named)

    words = [word.replace("{{data}}", str(given)).replace("{{out}}", str(out)) for word in ARGUMENTS]
    with mock.patch.object(builtins, "open", redirected), mock.patch.object(io, "open", redirected):
        with mock.patch.object(sys, "argv", [SCRIPT, *words]):
            try:
                exec("\\n".join(CELLS), {{"__name__": "__main__", "__file__": SCRIPT, "display": print}})
            except SystemExit as end:
                if end.code:
                    raise RuntimeError(end.code) from None
    given.unlink()
    written = [out] if out.exists() else sorted(folder.glob("*.csv"))
    rows = pd.concat([pd.read_csv(path) for path in written])
    for path in written:
        path.unlink()
    return rows, {{}}
'''
_OF_A_NOTEBOOK = """[
    "".join(line for line in cell["source"] if not line.lstrip().startswith(("%", "!")))
    for cell in __import__("json").loads(Path(SCRIPT).read_bytes())["cells"]
    if cell["cell_type"] == "code"
]"""


def stand_alone_play(code: Code, values: Mapping[str, float]) -> str:
    """For a script that reads and writes CSV. `values` fill the other placeholders of its arguments."""
    arguments = list(code.arguments or ())
    for name, value in values.items():
        arguments = [word.replace(f"{{{name}}}", str(value)) for word in arguments]
    file = code.table_file
    return _PLAY.format(
        path=code.path,
        arguments=arguments,
        data=file.path if file else "",
        dialect={"sep": file.sep, "decimal": file.decimal} if file else {},
        cells=_OF_A_NOTEBOOK if code.path.endswith(".ipynb") else '[Path(SCRIPT).read_text("utf-8-sig")]',
    )
