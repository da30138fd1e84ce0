import os
import signal
import time

import pytest

from edged.door.guard import HOLD_S
from tests.door.rig import LOCK, RELAY, until

SLACK_S = 3.0  # for a loaded machine; the pulses that are cut short here would last a minute
LONG = RELAY + "pulse_s = 60\n"


def open_for_long(rig):
    client = rig.run(LONG)
    assert rig.outcome() == "opened"
    assert rig.chip.levels(LOCK) == [0, 1]
    return client, rig.chip.history(LOCK)[-1].pid


def relock_s(rig, act):
    began_s = time.monotonic()
    act()
    relocked = until(lambda: rig.chip.history(LOCK)[2:])[0]
    assert not relocked.high
    print(f"relocked after {relocked.at_s - began_s:.3f} s")
    return relocked.at_s - began_s


def last_pulse_s(rig, count):
    *_, opened, closed = until(lambda: len(history := rig.chip.history(LOCK)) == 2 * count + 1 and history)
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
def test_line_starts_locked_and_pulses_once(rig, wiring, locked):
    rig.run(f'[relay]\nchip = "chip"\nline = 17\npulse_s = 0.7\n{wiring}')
    assert rig.chip.levels(LOCK) == [locked]
    assert rig.outcome() == "opened"
    until(lambda: rig.chip.levels(LOCK) == [locked, 1 - locked, locked])
    assert ("unlocked while the box is off" in rig.log) == ("fail-safe" in wiring and "NC" not in wiring)


def test_asked_time_is_honoured_up_to_the_cap(rig):
    rig.run(RELAY + "pulse_s = 0.5\nmax_open_s = 2.5")
    assert rig.outcome(open_s=300) == "opened"
    assert rig.outcome() == "opened"  # and a short grant does not cut the long one
    assert 1.5 < last_pulse_s(rig, 1) < 2.5 + SLACK_S


def test_denied_simulated_and_stale_decisions_do_not_open(rig):
    client = rig.run(RELAY)
    rig.decide(outcome="deny")
    assert rig.outcome(simulated=True) == "refused"
    client.send_signal(signal.SIGSTOP)
    rig.decide()
    time.sleep(2)
    client.send_signal(signal.SIGCONT)
    until(lambda: rig.events == ["refused", "refused"])
    assert rig.chip.levels(LOCK) == [0]
    assert "--allow-simulated" in rig.log


def test_simulated_grant_opens_when_allowed(rig):
    rig.run(RELAY, "--allow-simulated")
    assert rig.outcome(simulated=True) == "opened"


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 0)])
def test_relocks_when_the_client_ends_in_mid_pulse(rig, number, status):
    client, _ = open_for_long(rig)
    assert relock_s(rig, lambda: os.killpg(client.pid, number)) < SLACK_S
    assert client.wait(30) == status


def test_relocks_when_the_client_freezes_and_stays_locked_when_it_thaws(rig):
    client, _ = open_for_long(rig)
    assert relock_s(rig, lambda: os.killpg(client.pid, signal.SIGSTOP)) < HOLD_S + SLACK_S
    client.send_signal(signal.SIGCONT)
    time.sleep(1.2)
    assert rig.chip.levels(LOCK) == [0, 1, 0]
    until(lambda: rig.outcome() == "opened")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_relocks_and_carries_on_when_the_guard_fails_in_mid_pulse(rig, number):
    _, guard = open_for_long(rig)
    assert relock_s(rig, lambda: os.kill(guard, number)) < HOLD_S + 2 * SLACK_S
    until(lambda: "a new one has locked the door" in rig.log)
    assert rig.outcome() == "opened"
    assert rig.chip.levels(LOCK) == [0, 1, 0, 1]


def test_guard_is_tried_again_until_the_chip_is_back(rig):
    _, guard = open_for_long(rig)
    away = rig.chip.folder.rename(rig.folder / "away")
    os.kill(guard, signal.SIGKILL)
    until(lambda: "cannot be used as lock" in rig.log)
    away.rename(rig.chip.folder)
    until(lambda: rig.chip.levels(LOCK) == [0, 1, 0])


def test_with_both_processes_killed_only_a_restart_relocks(rig):
    client, guard = open_for_long(rig)
    os.kill(guard, signal.SIGSTOP)
    client.send_signal(signal.SIGSTOP)
    os.kill(guard, signal.SIGKILL)
    client.kill()
    client.wait()
    assert rig.chip.levels(LOCK) == [0, 1]
    rig.run(LONG)
    assert rig.chip.levels(LOCK) == [0, 1, 0]


def test_lockdown_ends_the_pulse(rig):
    open_for_long(rig)
    assert relock_s(rig, lambda: setattr(rig, "lockdown", True)) < 0.5 + SLACK_S


def test_losing_the_daemon_ends_the_pulse(rig):
    open_for_long(rig)
    assert relock_s(rig, rig.stop_daemon) < 2 + SLACK_S


def test_line_in_use_is_named(rig):
    rig.run(RELAY)
    assert rig.launch(RELAY).wait(30) == 1
    assert "line 17 of" in rig.log
    assert "Another program" in rig.log
    assert rig.chip.levels(LOCK) == [0]
