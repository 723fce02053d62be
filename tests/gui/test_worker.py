import threading

import pytest

from engine.common.problems import InputError
from engine.results.report import Report
from gui.worker import Worker


@pytest.fixture
def worker(qapp):
    worker = Worker()
    yield worker
    worker.shut_down()


def endless(work):
    while True:
        work.progress(0.5)


def test_jobs_run_off_the_gui_thread_and_answer_on_it(qtbot, worker):
    seen = []

    def done(thread):
        seen.extend([thread, threading.current_thread()])

    worker.submit(lambda work: threading.current_thread(), done, label="Working", channel="a")
    qtbot.waitUntil(lambda: not worker.busy)
    assert seen[0] is not threading.main_thread()
    assert seen[1] is threading.main_thread()


def test_a_new_job_replaces_the_one_on_its_channel_only(qtbot, worker):
    answers = []
    worker.submit(endless, answers.append, label="", channel="a")
    worker.submit(lambda work: "other", answers.append, label="", channel="b")
    worker.submit(lambda work: "new", answers.append, label="", channel="a")
    qtbot.waitUntil(lambda: not worker.busy)
    assert answers == ["other", "new"]


def test_cancel_does_not_wait_for_an_uninterruptible_call_and_discards_its_result(qtbot, worker):
    answers, release = [], threading.Event()
    with qtbot.waitSignal(worker.progressed):
        worker.submit(lambda work: release.wait(), answers.append, label="", channel="a")
    worker.cancel()
    assert not worker.busy
    release.set()
    worker.submit(lambda work: "next", answers.append, label="", channel="b")
    qtbot.waitUntil(lambda: not worker.busy)
    assert answers == ["next"]


def test_previews_arrive_before_the_result(qtbot, worker):
    seen, report = [], Report()
    worker.submit(
        lambda work: work.progress(0.1, lambda: report), seen.append, label="", channel="a", preview=seen.append
    )
    qtbot.waitUntil(lambda: not worker.busy)
    assert seen == [report, None]


def test_bad_input_is_a_note_and_a_bug_is_raised_without_ending_the_thread(qtbot, worker):
    def refuse(work):
        raise InputError("bad", "Not so.", "survey.time")

    notes = []
    with qtbot.captureExceptions() as raised:
        worker.submit(lambda work: 1 / 0, print, notes.append, label="", channel="a")
        worker.submit(refuse, print, notes.append, label="", channel="b")
        qtbot.waitUntil(lambda: not worker.busy)
    assert [note.code for note in notes] == ["unexpected", "bad"]
    assert [kind for kind, _, _ in raised] == [ZeroDivisionError]
