"""Small files that stand for gigabytes are refused before they are expanded."""

import bz2
import io
import json
import struct
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from audit_core import InputError
from audit_core.game.observe.saved_bytes import Contents
from audit_core.tables.files import columnar
from audit_core.tables.files.columnar import TooLarge, read_table
from audit_core.tables.own_table import LIMITS, open_table
from tests.helpers import ROOT

ROWS, LONG = 50_000, "x" * 100_000  # 5 GB together
UNDER_A_CAP = """
import json, pathlib, resource, sys
import psutil
from audit_core.errors import InputError
from audit_core.game.observe.saved_bytes import Contents
from audit_core.tables.own_table import LIMITS, open_table

cap = psutil.Process().memory_info().vms + 2000 * 2**20  # a net under the reader's own watch
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
outcomes = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    (contents := Contents()).add(path.read_bytes())
    outcomes[path.name] = ["sealed" if contents.sealed else "read"]
    if path.suffix == ".parquet":
        try:
            open_table(path)
        except InputError as error:
            outcomes[path.name].append(str(error).partition(",")[0])
status = pathlib.Path("/proc/self/status").read_text()
own = int(status.partition("VmHWM:")[2].split()[0]) * 1024
print(json.dumps([outcomes, own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024]))
"""


def parquet(column, **settings):
    pq.write_table(pa.table({"x": column}), file := io.BytesIO(), **{"compression": "zstd"} | settings)
    return file.getvalue()


def feather(column):
    pyarrow.feather.write_feather(pa.table({"x": column}), file := io.BytesIO(), compression="zstd", chunksize=10**9)
    return file.getvalue()


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])


def in_two_lists(values):
    return pa.ListArray.from_arrays([0, len(values), len(values)], values)


def understated(content):
    """With each size in the footer replaced by a small one of as many bytes."""

    def varint(number, length):
        return bytes((2 * number >> 7 * at) & 0x7F | (0x80 if at < length - 1 else 0) for at in range(length))

    size = pq.ParquetFile(io.BytesIO(content)).metadata.row_group(0).column(0).total_uncompressed_size
    length = -(-(2 * size).bit_length() // 7)
    changed = content.replace(varint(size, length), varint(9, length))
    assert pq.ParquetFile(io.BytesIO(changed)).metadata.row_group(0).total_byte_size == 9
    return changed


def zipped(content, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("model", content)
    return file.getvalue()


def understated_zip():
    content = bytearray(zipped(bz2.compress(bytes(2**24)) * 300))
    listing = content.rindex(b"PK\x01\x02")
    struct.pack_into("<H", content, listing + 10, zipfile.ZIP_BZIP2)
    return bytes(content)


def test_the_reader_is_ended_once_it_grows_too_far_and_the_next_file_is_read(monkeypatch):
    ended, end = [], columnar._Reader.end
    honest = parquet(["a", "b"])
    read_table(honest, 2**20)
    monkeypatch.setattr(columnar._Reader, "end", lambda reader: (ended.append(reader._child.poll()), end(reader)))
    with pytest.raises(TooLarge) as raised:
        read_table(parquet(repeated(LONG, 15_000), store_schema=False), 2**20)
    assert ended[0] is None and raised.traceback[-1].name == "ask"  # before it had expanded the file and answered
    assert read_table(honest, 2**20).to_pydict() == {"x": ["a", "b"]}


def test_a_shared_text_counts_as_often_as_it_is_used():
    for column in (repeated("x" * 1000, 2000), in_two_lists(repeated("x" * 1000, 2000))):
        with pytest.raises(InputError, match="expands to over 1 MB"):
            open_table(parquet(column), replace(LIMITS, expanded_megabytes=1))


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_under_a_cap_on_memory(tmp_path, monkeypatch):
    plain = {"use_dictionary": False, "write_statistics": False}
    long_texts = pa.chunked_array([pa.array([LONG] * 100)] * 40)
    zeros = np.zeros(20_000_000, np.int8)
    bombs = {
        "dictionary.parquet": parquet(repeated(LONG, ROWS), store_schema=False),
        "categories.parquet": parquet(repeated(LONG, ROWS)),
        "listed dictionary.parquet": parquet(in_two_lists(repeated(LONG, ROWS)), store_schema=False),
        "runs.parquet": parquet(in_two_lists(pa.array(zeros))),
        "compressed.parquet": understated(parquet(long_texts, **plain)),
        "prefixes.parquet": parquet(long_texts, column_encoding="DELTA_BYTE_ARRAY", **plain),
        "fixed.parquet": parquet(pa.chunked_array([pa.array([LONG.encode()] * 100, pa.binary(len(LONG)))] * 40)),
        "dictionary.feather": feather(repeated(LONG, ROWS)),
        "compressed.feather": feather(long_texts),
        "nulls.feather": feather(pa.Array.from_buffers(pa.null(), 10**9, [None])),
        "runs.feather": feather(pa.RunEndEncodedArray.from_arrays([ROWS], [LONG])),
        "views.feather": feather(pa.ListViewArray.from_arrays([0] * ROWS, [1] * ROWS, [LONG])),
        "field name.feather": feather(pa.StructArray.from_arrays([zeros[:ROWS]], [LONG])),
        "inner.zip": zipped(parquet(repeated(LONG, ROWS))),
        "understated.zip": understated_zip(),
    }
    (folder := tmp_path / "files").mkdir()
    for name, content in bombs.items():
        assert len(content) < 2**20
        (folder / name).write_bytes(content)
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")  # the others reserve addresses that they never use
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, folder], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    outcomes, peak, readers_peak = json.loads(done.stdout)
    refusal = "The Parquet file expands to over 250 MB"
    assert outcomes == {name: ["sealed", refusal] if name.endswith(".parquet") else ["sealed"] for name in bombs}
    assert peak < 650 * 2**20 and readers_peak < 1200 * 2**20


EVERY_KIND = {
    "text": ["quercus", None, "b" * 500],
    "large": pa.array(["a", "b", None], pa.large_string()),
    "view": pa.array(["a", "b" * 50, None], pa.string_view()),
    "category": pa.array(["a", None, "a"]).dictionary_encode(),
    "list": [["a", "b"], [], None],
    "vector": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.int8(), 2)),
    "struct": [{"a": 1, "b": "x"}, None, {"a": 2, "b": None}],
    "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int8())),
    "nothing": pa.nulls(3),
    "flag": [True, False, None],
}


@pytest.mark.parametrize("settings", [{}, {"data_page_version": "2.0", "row_group_size": 2}, {"use_dictionary": False}])
def test_an_honest_file_is_read_whole(settings):
    table = pa.table(EVERY_KIND)
    pq.write_table(table, file := io.BytesIO(), **settings)
    assert read_table(file.getvalue(), 2**20).to_pydict() == table.to_pydict()
    pyarrow.feather.write_feather(table, other := io.BytesIO())
    assert read_table(other.getvalue(), 2**20).equals(table)
    for content in (file.getvalue(), other.getvalue()):
        (contents := Contents()).add(content)
        assert not contents.sealed and b"quercus" in contents.blobs[0]


@pytest.mark.parametrize("settings", [{}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}])
def test_one_long_text_among_short_ones_counts_once(settings):
    content = parquet([LONG, *"ab" * 10_000], **settings)
    assert read_table(content, 500_000).num_rows == 20_001
    with pytest.raises(TooLarge):
        read_table(content, 300_000)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_an_honest_zip_file_is_read_whole(method):
    (contents := Contents()).add(zipped(b"quercus " * 500, method))
    assert not contents.sealed and contents.blobs == [b"model", b"quercus " * 500]


def test_a_damaged_file_gets_a_message_or_is_read():
    pd.DataFrame({"job": list("abcab"), "age": range(5)}).to_parquet(file := io.BytesIO())
    content = file.getvalue()
    for at in range(4, len(content), 13):
        try:
            open_table(content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :])
        except InputError as error:
            assert "Parquet" in str(error) or "table's number" in str(error)
