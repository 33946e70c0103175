import resource
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from audit_core import audit
from audit_core.game.analysis import Analysis
from audit_core.game.play import cache as chunk_cache
from audit_core.game.play import workers
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, finish, play_here
from audit_core.game.play.streams import Stream
from audit_core.game.play.workers import Workers
from audit_core.questions.audit.audit import audit_play
from audit_core.tables.pair import Pair, worst_case
from audit_core.tables.schema import Column, Schema
from tests.helpers import cli, scenario, simulated

GAME = Game(simulated())


def played(runs, game=GAME, jobs=1, **settings):
    return finish(Play(game, runs).steps(Workers(jobs), **settings))


def test_streams_repeats_seeds_sides_and_scenarios_share_no_noise():
    noise = []
    for each, seed, stream, repeat in product((simulated(), simulated(synthetic_rows=9)), (0, 1), Stream, (0, 1)):
        runs = play_here(Game(each, seed, stream, repeat), 20)
        noise += map(tuple, runs.columns(["measured_A0", "measured_B0"]))  # the same true count on both sides
    assert len(set(noise)) == len(noise) == 8 * len(Stream) * 20


def test_no_run_repeats_across_chunks_and_every_prefix_is_balanced():
    runs = play_here(GAME, 20_002)
    assert len(np.unique(runs.columns(["measured_A0", "measured_B0"]), axis=0)) == 20_002
    assert runs.member.tolist() == [False, True] * 10_001


def test_one_seed_gives_one_result_at_any_number_of_workers(monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_WORKERS_SECONDS", 0)
    game = Game(simulated(order=2, generator="aim"), seed=5)
    one, two = (played(20_000, game, jobs, cache=False).runs() for jobs in (1, 2))
    assert np.array_equal(one.values, two.values)


def test_more_runs_play_only_the_new_ones():
    first, more, fewer = played(7000), played(12_000), played(300)
    assert [play.cached for play in (first, more, fewer)] == [0, 7000, 300]
    assert np.array_equal(more.runs().values, play_here(GAME, 12_000).values)
    assert played(12_000, fresh=True).cached == 0


def test_changing_the_analysis_replays_nothing():
    audit(engine="simulated", runs=1000)
    again = audit(engine="simulated", runs=1000, threat="black-box", method="paper")
    assert "1,000 of the runs came from the cache" in str(again)


def test_the_cache_is_keyed_by_all_that_affects_runs(monkeypatch):
    played(100)
    others = [simulated(epsilon=2), simulated(delta=0.1), simulated(order=2), simulated(synthetic_rows=51)]
    others += [simulated(pair=worst_case(out_size=9)), simulated(options=(("fault", "little-noise"),))]
    for game in (
        *map(Game, others),
        replace(GAME, seed=1),
        replace(GAME, stream=Stream.TRAIN),
        replace(GAME, repeat=1),
    ):
        assert played(100, game).cached == 0
    assert played(100, Game(simulated(epsilon=1))).cached == 100
    monkeypatch.setattr(chunk_cache, "code_digest", lambda: "another version")
    assert played(100).cached == 0


@pytest.mark.parametrize("damage", ["truncate", "flip", "empty", "swap", "pickle"])
def test_a_damaged_file_costs_a_replay(cache, damage):
    clean = played(10_000).runs()
    first, second = sorted(cache.rglob("*.npz"))
    content = bytearray(first.read_bytes())
    content[len(content) // 2] ^= 1
    first.write_bytes({"truncate": content[:9999], "flip": content, "swap": second.read_bytes()}.get(damage, b""))
    if damage == "pickle":
        np.savez(first, identity=np.array([object()]))
    again = played(10_000)
    assert again.cached == 5000 and np.array_equal(again.runs().values, clean.values)


def test_a_full_disk_costs_one_warning(cache):
    expected = audit(engine="simulated", runs=20_000).mu_emp
    before = set(cache.rglob("*.*"))

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = cli("run", "--engine", "simulated", "--runs", 20_000, "--fresh", preexec_fn=no_room)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"{expected:.4f}" in done.stdout and done.stdout.count("could not be cached (File too large)") == 1
    assert set(cache.rglob("*.*")) == before


def test_the_cache_is_bounded_and_spares_other_files(cache, monkeypatch):
    monkeypatch.setenv("TIGHT_AUDIT_CACHE_MB", "2")
    (cache / "mine").mkdir(parents=True)
    (cache / "mine" / "notes.npz").write_bytes(b"x")
    assert played(60_000).complete
    assert 2**20 < sum(file.stat().st_size for file in cache.rglob("*.npz")) <= 2 * 2**20
    assert (cache / "mine" / "notes.npz").exists()


def test_stopping_keeps_the_chunks_under_way_and_gives_no_verdict():
    game = Game(scenario())
    steps = (play := Play(game, 100_000)).steps(Workers(2))
    while next(steps).done == 0:
        pass
    steps.close()
    assert 0 < play.done < 5000
    assert audit_play(play, Analysis()).verdict == "inconclusive"
    resumed = played(play.done + 200, game, jobs=2)
    assert resumed.cached == play.done
    assert len(np.unique(resumed.runs().columns(["measured_A0"]))) == resumed.planned


def test_a_fresh_play_deletes_nothing_and_each_take_comes_back():
    long, short = played(20_000), played(100, fresh=True)
    assert (short.cached, played(20_000).cached) == (0, 20_000) and short.take != long.take
    assert finish(Play(GAME, 20_000, take=short.take).steps(Workers(1))).cached == 100


def test_the_digest_covers_all_that_a_subject_is_given():
    base = worst_case(out_size=4)
    rows, target = base.rows, base.target
    other_row = rows.copy()
    other_row[2, 1] = 1
    wider = Schema.of_codes({"A": 3, "B": 2, "C": 2})
    pairs = [
        base,
        Pair.around(base.schema, other_row, target, ""),
        Pair.around(base.schema, other_row[::-1], target, ""),
        Pair.around(base.schema, rows, target * [1, 1, 0], ""),
        Pair.around(base.schema, rows, target * [1, 1, np.nan], ""),
        Pair.around(base.schema, rows, target, "", position=0),
        Pair.around(base.schema, rows, target, "", substitute=rows[0]),
        Pair.around(base.schema, rows, target, "", substitute=other_row[2]),
        Pair.around(wider, rows, target, ""),
        Pair.around(Schema.of_codes({"X": 2, "B": 2, "C": 2}), rows, target, ""),
    ]
    for labels in ("ab", "ac"):
        columns = tuple(Column(name=name, kind="category", labels=tuple(labels)) for name in "ABC")
        pairs += [Pair.around(Schema(columns), each, target, "") for each in (rows, other_row)]
    assert len({simulated(pair=pair).digest for pair in pairs}) == len(pairs)
    assert played(100, Game(simulated(pair=pairs[0]))).cached == played(100, Game(simulated(pair=pairs[1]))).cached == 0


@pytest.mark.parametrize("kind", ["a file", "a name too long"])
def test_a_cache_that_cannot_be_written_costs_one_note(tmp_path, monkeypatch, kind):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TIGHT_AUDIT_CACHE", str(tmp_path / ("file" if kind == "a file" else "x" * 300)))
    result = audit(engine="simulated", runs=12_000)
    assert result.verdict == "none-found" and str(result).count("could not be cached") == 1
