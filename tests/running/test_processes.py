import multiprocessing
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from engine.common.problems import Cancelled
from engine.running import processes
from engine.running.processes import share_out
from engine.work import Work

PARTS = 6


@pytest.fixture(autouse=True)
def shared_from_the_start(monkeypatch):
    monkeypatch.setattr(processes, "_WORTH_SECONDS", -1)
    yield
    for child in multiprocessing.active_children():
        child.join(60)
    assert not multiprocessing.active_children()


def job(flag, elsewhere, part, work):
    """This process waits until another has taken a part, and there the answer is that of `elsewhere`."""
    if multiprocessing.parent_process():
        flag.touch()
        return elsewhere(part, work)
    while not flag.exists():
        work.progress()
        time.sleep(0.01)
    return who(part, work)


def who(part, work):
    return part, os.getpid()


def first_time(part, work):
    return part, work.cache.get("stage", part, time.time_ns)


def fail(part, work):
    raise ValueError


def crash(part, work):
    os._exit(1)


def unpicklable(part, work):
    return lambda: part


def never_end(part, work):
    time.sleep(600)


def test_parts_are_shared_and_come_back_in_order(tmp_path):
    parts, takers = zip(*share_out(partial(job, tmp_path / "flag", who), PARTS, 2, "", Work()), strict=True)
    assert parts == tuple(range(PARTS))
    assert {*takers} - {os.getpid()}


@pytest.mark.parametrize("elsewhere", [fail, crash, unpicklable])
def test_what_fails_elsewhere_is_done_here(tmp_path, elsewhere):
    answers = share_out(partial(job, tmp_path / "flag", elsewhere), PARTS, 1, "", Work())
    assert answers == [(part, os.getpid()) for part in range(PARTS)]


def test_a_computer_that_starts_no_process_still_gets_every_answer(monkeypatch):
    def refuse(process):
        raise PermissionError

    monkeypatch.setattr(multiprocessing.get_context("spawn").Process, "start", refuse)
    assert share_out(who, PARTS, 1, "", Work()) == [(part, os.getpid()) for part in range(PARTS)]


def test_another_process_keeps_its_cache_for_as_long_as_this_one_does(tmp_path):
    work = Work(reused=True)
    runs = [share_out(partial(job, tmp_path / name, first_time), PARTS, 1, "", work) for name in "ab"]
    assert {*runs[0]} & {*runs[1]} - {(part, os.getpid()) for part in range(PARTS)}
    work.cache.clear()


def test_cancel_ends_the_other_processes(tmp_path):
    def cancel(update):
        if update.fraction == (PARTS - 1) / PARTS:
            raise Cancelled

    with pytest.raises(Cancelled):
        share_out(partial(job, tmp_path / "flag", never_end), PARTS, 1, "", Work(cancel, reused=True))


def test_no_process_outlives_a_sudden_end(tmp_path):
    program = (
        "import sys; from tests.running.test_processes import *; processes._WORTH_SECONDS = -1; "
        "work = Work(lambda update: update.fraction and os._exit(0)); "
        "share_out(partial(job, Path(sys.argv[1]), never_end), PARTS, 1, '', work)"
    )
    # The output's pipe stays open, and this call waits, for as long as any process has it.
    command = [sys.executable, "-c", program, tmp_path / "flag"]
    subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, check=True, timeout=300)
