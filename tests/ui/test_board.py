import threading
import time

import pytest

from audit_core import InputError
from audit_core.ui.jobs.board import Board, Job
from tests.helpers import wait_until


@pytest.fixture
def present():
    return {"ann", "bob"}


@pytest.fixture
def board(present):
    yield Board(
        most_queued=2, memory_bytes=4, size_of=lambda job: 1, is_present=present.__contains__, grace_seconds=0.1
    )
    present.clear()


def job(key, until=None, heavy=True, owner=""):
    def steps():
        yield 0
        while until and not until.is_set():
            time.sleep(0.01)
            yield 1

    return Job(key, steps(), heavy, owner)


def join(board, new, visitor="ann"):
    return board.join(new, visitor, reuse_finished=not new.heavy)


def test_identical_requests_share_a_job_that_one_stop_does_not_end(board):
    end = threading.Event()
    first = join(board, job("game", end))
    assert join(board, job("game", end), "bob") is first
    board.leave(first, "ann")
    assert not first.ended.wait(0.3)
    end.set()
    assert first.ended.wait(30) and first.finished


@pytest.mark.parametrize("closes_tab", [False, True])
def test_a_job_that_nobody_watches_ends(board, present, closes_tab):
    alone = join(board, job("game", threading.Event()))
    present.remove("ann") if closes_tab else board.leave(alone, "ann")
    assert alone.ended.wait(30) and not alone.finished


def test_a_reloaded_visitor_can_stop_the_job(present):
    board = Board(
        most_queued=2, memory_bytes=4, size_of=lambda _: 1, is_present=present.__contains__, grace_seconds=600
    )
    game = join(board, job("game", threading.Event()))
    present.remove("ann")
    assert board.rejoin("game", "bob") is game
    board.leave(game, "bob")
    assert game.ended.wait(30) and not game.finished


def test_heavy_jobs_queue_up_to_a_limit_while_light_ones_take_turns(board):
    end = threading.Event()
    join(board, job("first", end))
    second = join(board, job("second"))
    with pytest.raises(InputError, match="busy"):
        join(board, job("third"))
    join(board, job("long study", end, heavy=False))
    assert join(board, job("what-if", heavy=False)).ended.wait(30)
    assert (board.ahead_of(second), second.started) == (1, False)
    end.set()
    assert second.ended.wait(30) and second.finished


def test_finished_jobs_are_reused_within_a_bounded_memory(board):
    jobs = [join(board, job(key, heavy=False)) for key in range(7)]
    assert all(each.ended.wait(30) for each in jobs)
    assert sum(bool(board.find(each.number)) for each in jobs) == 4
    assert join(board, job(6, heavy=False)) is jobs[6]


def test_private_results_go_with_their_visitor(board, present):
    private = join(board, job("upload", heavy=False, owner="ann"))
    assert private.ended.wait(30) and board.find(private.number)
    present.remove("ann")
    wait_until(lambda: not board.find(private.number))


def test_a_failing_job_does_not_end_its_lane(board):
    failing = join(board, Job("bad", (1 / 0 for _ in range(1)), heavy=True))
    assert join(board, job("next")).ended.wait(30)
    assert "ZeroDivisionError" in failing.error


def test_a_stopped_private_job_stays_while_its_owner_holds_it():
    def endless():
        while True:
            yield time.sleep(0.01)

    board = Board(most_queued=2, memory_bytes=100, size_of=lambda _: 1, is_present=lambda _: True, grace_seconds=0.02)
    job = board.join(Job("key", endless(), heavy=False, owner="ann"), "ann", reuse_finished=False)
    board.leave(job, "ann", holding=True)
    assert job.ended.wait(10)
    time.sleep(0.2)
    assert board.find(job.number) is job
    board.leave(job, "ann")
    wait_until(lambda: board.find(job.number) is None)
