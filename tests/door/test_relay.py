import os
import signal
import time

import pytest

from edged.door.guard import HOLD_S
from edged.wire.messages import LEASE_LIFE_S
from tests.door.bench import LOCK, RELAY, freeze, until

SLACK_S = 3.0  # for a loaded machine; the pulses that are cut short here would last a minute
LONG = RELAY + "pulse_s = 60\n"


def open_for_long(bench):
    client = bench.run(LONG)
    assert bench.outcome() == "opened"
    assert bench.chip.levels(LOCK) == [0, 1]
    return client, bench.chip.history(LOCK)[-1].pid


def relock_s(bench, act):
    began_s = time.monotonic()
    act()
    relocked = until(lambda: bench.chip.history(LOCK)[2:])[0]
    assert not relocked.high
    print(f"relocked after {relocked.at_s - began_s:.3f} s")
    return relocked.at_s - began_s


def last_pulse_s(bench, count):
    *_, opened, closed = until(lambda: len(history := bench.chip.history(LOCK)) == 2 * count + 1 and history)
    return closed.at_s - opened.at_s


@pytest.mark.parametrize(
    ("wiring", "locked"),
    [
        ('lock = "fail-secure"', 0),
        ('lock = "fail-secure"\nactive_low = true', 1),
        ('lock = "fail-safe"', 1),
        ('lock = "fail-safe"\nactive_low = true', 0),
        ('lock = "fail-safe"\nterminal = "NC"', 0),
    ],
)
def test_line_starts_locked_and_pulses_once(bench, wiring, locked):
    bench.run(f'[relay]\nchip = "chip"\nline = 17\npulse_s = 0.7\n{wiring}')
    assert bench.chip.levels(LOCK) == [locked]
    assert bench.outcome() == "opened"
    until(lambda: bench.chip.levels(LOCK) == [locked, 1 - locked, locked])
    assert ("unlocked while the box is off" in bench.log) == ("fail-safe" in wiring and "NC" not in wiring)


def test_asked_time_is_honoured_up_to_the_cap(bench):
    bench.run(RELAY + "pulse_s = 0.5\nmax_open_s = 2.5")
    assert bench.outcome(open_s=300) == "opened"
    assert bench.outcome() == "opened"  # and a short grant does not cut the long one
    assert 1.5 < last_pulse_s(bench, 1) < 2.5 + SLACK_S


def test_denied_simulated_and_stale_decisions_do_not_open(bench):
    client = bench.run(RELAY)
    bench.decide(outcome="deny")
    assert bench.outcome(simulated=True) == "refused"
    freeze(client.pid)
    bench.decide()
    time.sleep(2.5)
    client.send_signal(signal.SIGCONT)
    until(lambda: bench.events == ["refused", "refused"])
    assert bench.chip.levels(LOCK) == [0]
    assert "--allow-simulated" in bench.log
    assert "no answer" not in bench.log.partition("connected")[2]


def test_simulated_grant_opens_when_allowed(bench):
    bench.run(RELAY, "--allow-simulated")
    assert bench.outcome(simulated=True) == "opened"


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 0)])
def test_relocks_when_the_client_ends_in_mid_pulse(bench, number, status):
    client, _ = open_for_long(bench)
    assert relock_s(bench, lambda: os.killpg(client.pid, number)) < SLACK_S
    assert client.wait(30) == status


def test_relocks_when_the_client_freezes_and_stays_locked_when_it_thaws(bench):
    client, _ = open_for_long(bench)
    assert relock_s(bench, lambda: os.killpg(client.pid, signal.SIGSTOP)) < HOLD_S + SLACK_S
    client.send_signal(signal.SIGCONT)
    time.sleep(1.2)
    assert bench.chip.levels(LOCK) == [0, 1, 0]
    until(lambda: bench.outcome() == "opened")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_relocks_and_carries_on_when_the_guard_fails_in_mid_pulse(bench, number):
    _, guard = open_for_long(bench)
    assert relock_s(bench, lambda: os.kill(guard, number)) < HOLD_S + 2 * SLACK_S
    until(lambda: "a new one has locked the door" in bench.log)
    assert bench.outcome() == "opened"
    assert bench.chip.levels(LOCK) == [0, 1, 0, 1]


def test_guard_is_tried_again_until_the_chip_is_back(bench):
    _, guard = open_for_long(bench)
    away = bench.chip.folder.rename(bench.folder / "away")
    os.kill(guard, signal.SIGKILL)
    until(lambda: "cannot be used as lock" in bench.log)
    away.rename(bench.chip.folder)
    until(lambda: bench.chip.levels(LOCK) == [0, 1, 0])


def test_with_both_processes_killed_only_a_restart_relocks(bench):
    client, guard = open_for_long(bench)
    freeze(guard)
    freeze(client.pid)
    os.kill(guard, signal.SIGKILL)
    client.kill()
    client.wait()
    assert bench.chip.levels(LOCK) == [0, 1]
    bench.run(LONG)
    assert bench.chip.levels(LOCK) == [0, 1, 0]


def test_lockdown_ends_the_pulse(bench):
    open_for_long(bench)
    assert relock_s(bench, lambda: setattr(bench, "lockdown", True)) < 0.5 + SLACK_S


def test_losing_the_daemon_ends_the_pulse(bench):
    open_for_long(bench)
    assert relock_s(bench, bench.stop_daemon) < 2 + SLACK_S


def test_line_in_use_is_named(bench):
    bench.run(RELAY)
    assert bench.launch(RELAY).wait(30) == 1
    assert "line 17 of" in bench.log
    assert "Another program" in bench.log
    assert bench.chip.levels(LOCK) == [0]


@pytest.mark.parametrize("end", ["closing time", "lock-down", "dead daemon", "frozen client"])
def test_door_stands_open_only_while_the_daemon_keeps_saying_so(bench, end):
    client = bench.run(RELAY + "pulse_s = 0.2\nmax_open_s = 0.5")
    bench.opening_hours = True
    until(lambda: bench.chip.levels(LOCK) == [0, 1])
    assert bench.outcome() == "opened"
    time.sleep(LEASE_LIFE_S + 0.5)  # past one lease, the grant's pulse and the cap on pulses
    assert bench.chip.levels(LOCK) == [0, 1]
    acts = {
        "closing time": lambda: setattr(bench, "opening_hours", False),
        "lock-down": lambda: setattr(bench, "lockdown", True),
        "dead daemon": bench.stop_daemon,
        "frozen client": lambda: freeze(client.pid),
    }
    assert relock_s(bench, acts[end]) < LEASE_LIFE_S + SLACK_S
