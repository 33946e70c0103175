import errno
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from audit_core import audit
from audit_core.analysis import Analysis
from audit_core.auditing import audit_play
from audit_core.game import cache as chunk_cache
from audit_core.game import workers
from audit_core.game.chunks import Game
from audit_core.game.play import Play, finish, play_here
from audit_core.game.streams import Stream
from audit_core.game.workers import Workers
from audit_core.scenario import Scenario
from audit_core.tables import worst_case
from tests.helpers import simulated

GAME = Game(simulated())


def played(runs, game=GAME, jobs=1, **settings):
    return finish(Play(game, runs).steps(Workers(jobs), **settings))


def test_streams_repeats_seeds_sides_and_scenarios_share_no_noise():
    noise = []
    for scenario, seed, stream, repeat in product((simulated(), simulated(synthetic_rows=9)), (0, 1), Stream, (0, 1)):
        runs = play_here(Game(scenario, seed, stream, repeat), 20)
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
    others += [simulated(tables=worst_case(out_size=9)), simulated(options=(("fault", "little-noise"),))]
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


def test_a_full_disk_costs_a_warning(cache, monkeypatch):
    expected = audit(engine="simulated", runs=1000).mu_emp

    def full(path, **arrays):
        path.write_bytes(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", full)
    result = audit(engine="simulated", runs=1000, fresh=True)
    assert result.mu_emp == expected and "No space left" in str(result)
    assert not list(cache.rglob("*.npz"))


def test_the_cache_is_bounded_and_spares_other_files(cache, monkeypatch):
    monkeypatch.setenv("TIGHT_AUDIT_CACHE_MB", "2")
    (cache / "mine").mkdir(parents=True)
    (cache / "mine" / "notes.npz").write_bytes(b"x")
    assert played(60_000).complete
    assert 2**20 < sum(file.stat().st_size for file in cache.rglob("*.npz")) <= 2 * 2**20
    assert (cache / "mine" / "notes.npz").exists()


def test_stopping_keeps_the_chunks_under_way_and_gives_no_verdict():
    game = Game(Scenario())
    steps = (play := Play(game, 100_000)).steps(Workers(2))
    while next(steps).done == 0:
        pass
    steps.close()
    assert 0 < play.done < 5000
    assert audit_play(play, Analysis()).verdict.outcome == "inconclusive"
    resumed = played(play.done + 200, game, jobs=2)
    assert resumed.cached == play.done
    assert len(np.unique(resumed.runs().columns(["measured_A0"]))) == resumed.planned
