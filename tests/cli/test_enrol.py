"""What the daemon makes of the `enrol` command's requests for news."""

import threading
from unittest import mock

import pytest

from edged.domain.errors import EdgedError
from edged.recognition.guided import Guided


def test_a_command_that_waits_for_a_slow_comparison_is_not_taken_for_silent():
    now_s, asked, answers = [0.0], threading.Event(), []

    def clock():
        if threading.current_thread() is command:
            asked.set()
        return now_s[0]

    def slow_comparison(matches):
        command.start()
        asked.wait(5)
        command.join(0.2)  # by now it waits for this very call
        now_s[0] += 10
        return EdgedError("it is someone else's", "Show another")

    command = threading.Thread(target=lambda: answers.append(guided.follow()))
    guided = Guided(mock.Mock(conflict=slow_comparison), "", 600, wishes=False, clock=clock)
    guided.offer(mock.Mock(), [])
    command.join()
    assert answers == [(["Not taken: it is someone else's."], None)]
    now_s[0] += 10
    with pytest.raises(EdgedError, match="fell silent"):
        guided.follow()
