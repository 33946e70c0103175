"""The file to publish: one more fit of the reviewed code, with no shortcut and no seed, in a process of its own."""

import hashlib
import io
import uuid
from collections.abc import Generator
from concurrent.futures import wait
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from audit_core.errors import InputError
from audit_core.game.observe.cells import CellReader
from audit_core.limits import TIMEOUT_RANGE
from audit_core.options.setup import Setup
from audit_core.privacy.claims import REPLACE
from audit_core.subjects.base import Subject
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.releases import Batch, Halt
from audit_core.subjects.schema_use import declared_by
from audit_core.tables.bins import BinnedTable
from audit_core.tables.pair import Pair
from audit_core.tables.schema import DATE, Schema

ENDINGS = (".csv", ".parquet")
_POLL_SECONDS = 0.5


class NotMade(Exception):
    """The fit gave no table. The text says why, and quotes no value."""


def _as_published(subject: Subject) -> Subject:
    """Untouched, and with as much time as it needs."""
    timeout = TIMEOUT_RANGE[1]
    if isinstance(subject, Hosted):
        code = replace(subject.code, shortcut="", timeout=timeout, load_id=uuid.uuid4().hex)
        return replace(subject, code=code, is_published=True)
    if isinstance(subject, Installed):
        return replace(subject.untouched() or subject, timeout=timeout)
    if isinstance(subject, Dpmm):
        return replace(
            subject, stock=True, as_library=subject.as_library and replace(subject.as_library, timeout=timeout)
        )
    raise InputError("A release needs real code, and the simulation is none. Name your own code or a library.")


def _in_own_types(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A library is handed whole numbers and dates as floats, and gives them back so."""
    for column in schema:
        if column.kind == DATE and pd.api.types.is_numeric_dtype(table.get(column.name)):
            table[column.name] = column.series(table[column.name].to_numpy(dtype=float))
    return table.convert_dtypes()


def _fitted(subject: Subject, pair: Pair, binned: BinnedTable | None) -> pd.DataFrame:
    """`binned` turns its codes back into values."""
    rng = np.random.default_rng()  # from the system, and kept nowhere
    try:
        released = subject.player(pair).release(1, 1, rng)
    except Halt as halt:
        raise NotMade(str(halt)) from None
    assert not isinstance(released, Batch)  # only shortcuts and the simulation play in batches
    release = released[0]
    if release.error:
        raise NotMade(f"The code raised {release.error} at {release.raised_at}.")
    if subject.engine == "script" and release.index:
        raise NotMade("The script wrote several tables. Name the one to publish as {out}.")
    if binned:
        return binned.source.table(binned.decode(CellReader(pair).read(release).values.T, rng)).convert_dtypes()
    table = pd.concat([pd.Series(values, name=name) for name, values in release.rows], axis=1)
    return table if isinstance(subject, Hosted) else _in_own_types(table, pair.schema)


def _content(subject: Subject, pair: Pair, binned: BinnedTable | None, ending: str) -> tuple[bytes, int]:
    table, file = _fitted(subject, pair, binned), io.BytesIO()
    if ending == ".parquet":
        mixed = [name for name, values in table.items() if pd.api.types.infer_dtype(values).startswith("mixed")]
        table.astype(dict.fromkeys(mixed, "string")).to_parquet(file, index=False)
    else:
        table.to_csv(file, index=False, lineterminator="\n")
    return file.getvalue(), len(table)


@dataclass(eq=False, kw_only=True)
class Releasing:
    """The fit, and what came of it. It writes nothing until it is told to `save`."""

    file: Path
    subject: Subject
    pair: Pair = field(repr=False)
    binned: BinnedTable | None = field(repr=False)
    content: bytes | None = field(default=None, repr=False)
    rows: int = 0
    problem: str = ""  # why there is no content, once that is known

    @classmethod
    def planned(cls, file: Path, setup: Setup, synthetic_rows: int | None) -> "Releasing":
        """Raises InputError for whatever would stop it, so that no review is made in vain."""
        if not (setup.tables and (table := setup.tables.table)):
            raise InputError("A release needs the table to fit (--data).")
        if file.suffix.lower() not in ENDINGS:
            raise InputError(f"A release is saved as {' or '.join(ENDINGS)}; got {file.name}.")
        subject = _as_published(setup.subject)
        if synthetic_rows is not None:
            subject = replace(subject, synthetic_rows=synthetic_rows)
        elif not (isinstance(subject, Hosted) and subject.takes_codes):
            if setup.relation != REPLACE and "rows" in declared_by(setup.subject):
                raise InputError(
                    "Say how many rows to publish (--synthetic-rows). Where a person is added or removed, the real "
                    "table's own number is private."
                )
            subject = replace(subject, synthetic_rows=len(table.raw.frame))  # public, or else unused
        pair = table.pair(1, setup.relation, coded=subject.takes_codes)
        return cls(file=file, subject=subject, pair=pair, binned=table.binned if subject.takes_codes else None)

    @property
    def sha256(self) -> str:
        """Of the file, as `sha256sum` prints it."""
        return hashlib.sha256(self.content or b"").hexdigest()

    def steps(self) -> Generator[None, None, None]:
        """Yields while the fit runs. Closing it ends that process."""
        executor = ProcessPoolExecutor(1)
        try:
            future = executor.submit(_content, self.subject, self.pair, self.binned, self.file.suffix.lower())
            while not wait([future], _POLL_SECONDS).done:
                yield
            self.content, self.rows = future.result()
        except (NotMade, InputError) as error:
            self.problem = str(error)
        except BrokenProcessPool:
            self.problem = "The fit's process was killed, perhaps for lack of memory."
        finally:
            executor.shutdown(kill_workers=True)

    def save(self) -> None:
        """As a new file, or not at all."""
        if self.content is None:
            return
        is_ours = False
        try:
            with self.file.open("xb") as file:
                is_ours = True
                file.write(self.content)
        except OSError as error:
            if is_ours:
                self.file.unlink()
            self.content, self.problem = None, f"Cannot write {self.file}: {error.strerror}."
