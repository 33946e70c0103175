"""Tables that are no plain text: gzipped CSV, Excel workbooks, Stata and Parquet. Their first bytes tell which.

No library's own error is passed on, since it may quote a value.
"""

import gzip
import io
import re
import warnings
import zipfile
import zlib

import pandas as pd
import pyarrow as pa

from audit_core.errors import InputError
from audit_core.tables.files.columnar import TooLarge, parquet_shape, read_table
from audit_core.tables.files.sheet import Limits

_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00-\x01]")
_MOST_WORKBOOK_MEGABYTES = 250  # of XML, which is read a hundred times more slowly than CSV


def _damaged(kind: str) -> InputError:
    return InputError(f"The {kind} is damaged or cut short. Save it again.")


def _expands(kind: str, megabytes: int, advice: str = "Use a sample.") -> InputError:
    return InputError(f"The {kind} expands to over {megabytes:,} MB, the limit. {advice}")


def unpacked(content: bytes, limits: Limits) -> bytes | pd.DataFrame:
    """A file with types of its own as a DataFrame, and any other as CSV, in which a sheet's rows are the lines."""
    limits.check_size(len(content))
    if content.startswith(b"\x1f\x8b"):
        return _gunzipped(content, limits)
    if content.startswith(b"PK\x03\x04"):
        return _sheet_as_csv(content, limits)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("The workbook is in Excel's old format, or has a password. Save it as .xlsx without one.")
    if content.startswith(b"PAR1"):
        return _parquet(content, limits)
    return _stata(content, limits) if _STATA.match(content) else content


def _gunzipped(content: bytes, limits: Limits) -> bytes:
    most = limits.megabytes * 2**20
    if int.from_bytes(content[-4:], "little") > most and len(content) * 1032 > most:  # deflate's greatest ratio
        raise _expands("gzipped file", limits.megabytes)
    try:
        text = gzip.GzipFile(fileobj=io.BytesIO(content)).read(most + 1)
    except (OSError, EOFError, zlib.error):
        raise _damaged("gzipped file") from None
    if len(text) > most:
        raise _expands("gzipped file", limits.megabytes)
    return text


def _sheet_as_csv(content: bytes, limits: Limits) -> bytes:
    most = min(limits.megabytes, _MOST_WORKBOOK_MEGABYTES)
    try:
        is_large = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > most * 2**20
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it passes over
            sheets = {} if is_large else pd.read_excel(io.BytesIO(content), None, header=None, na_filter=False)
    except Exception:
        raise InputError("The file is a zip archive, but no Excel workbook that can be read. Unpack it.") from None
    if is_large:
        raise _expands("workbook", most, "Save it as CSV.")
    filled = [sheet for sheet in sheets.values() if sheet.size]
    if len(filled) != 1:
        raise InputError(f"The workbook has {len(filled)} sheets with cells. Save the table's sheet by itself.")
    return str(filled[0].to_csv(header=False, index=False)).encode()


def _stata(content: bytes, limits: Limits) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore"):
            table = pd.read_stata(io.BytesIO(content))
    except Exception:
        raise _damaged("Stata file") from None
    limits.check_shape(*table.shape)
    return table.mask(table == "")  # Stata's missing text


def _parquet(content: bytes, limits: Limits) -> pd.DataFrame:
    try:
        limits.check_shape(*parquet_shape(content))
        table = read_table(content, limits.expanded_megabytes * 2**20)
    except InputError:
        raise
    except TooLarge:
        advice = "Use a sample, or leave out columns of long texts or lists."
        raise _expands("Parquet file", limits.expanded_megabytes, advice) from None
    except (pa.ArrowException, OSError, ValueError):
        raise _damaged("Parquet file") from None
    try:
        return table.to_pandas()
    except (pa.ArrowException, ValueError, OverflowError, TypeError, KeyError):
        raise InputError(
            "The Parquet file holds something that pandas cannot, such as a date beyond the year 9999. Clear such "
            "values, or save the file again."
        ) from None
