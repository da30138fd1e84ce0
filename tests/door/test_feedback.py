import pytest

from edged.door import feedback
from edged.door.base import Happening
from edged.door.client import Verdict
from tests.door.bench import RELAY, decision, until

GREEN, RED, BUZZER = 5, 6, 13
FEEDBACK = '[feedback]\nchip = "chip"\ngreen = 5\nred = 6\nbuzzer = 13\n'


@pytest.mark.parametrize(
    ("notice", "pattern"),
    [
        (Verdict(decision(outcome="deny"), False), feedback.DENIAL),
        (Verdict(decision(outcome="deny", retry=True, next=("palm",)), False), feedback.RETRY),
        (Verdict(decision(outcome="deny", next=("palm",)), False), feedback.NEXT_TRAIT),
        (Verdict(decision(), True), None),
        (Happening("opened"), feedback.GRANT),
        (Happening("refused"), feedback.DENIAL),
    ],
)
def test_each_answer_has_its_pattern(notice, pattern):
    assert feedback.pattern_for(notice) is pattern


def test_red_for_a_refusal_green_while_unlocked_and_dark_after_a_stop(bench):
    client = bench.run(RELAY + "pulse_s = 60\n" + FEEDBACK)
    assert bench.outcome(simulated=True) == "refused"
    until(lambda: bench.chip.levels(RED)[-2:] == [1, 0])
    assert 1 in bench.chip.levels(BUZZER)
    assert 1 not in bench.chip.levels(GREEN)
    assert bench.outcome() == "opened"
    until(lambda: bench.chip.levels(GREEN)[-1])
    client.terminate()
    client.wait(30)
    assert [bench.chip.levels(line)[-1] for line in (GREEN, RED, BUZZER)] == [0, 0, 0]
