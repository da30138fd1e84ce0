from dataclasses import replace

from edged.diagnostics.doctor import doors


def statuses(findings):
    return [finding.status for finding in findings]


def change(rig, name, **fields):
    people = rig.site.store.people
    people.save(replace(people.named(name), **fields))


def test_a_rule_that_cannot_reach_its_risk_fails(rig):
    rig.configure(false_accept=1e-15)
    (finding,) = doors.risks(rig.site, None)
    assert finding.status == "fail" and "false_accept" in finding.fix


def test_a_door_that_no_rule_gives_to_anyone_fails(rig):
    assert statuses(doors.access(rig.site)) == ["warn"]
    rig.enrol("ada", 1)
    assert statuses(doors.access(rig.site)) == ["ok"]
    rig.run("group", "add", "staff", "--yes")
    assert statuses(doors.access(rig.site)) == ["fail"]
    assert statuses(doors.groups(rig.site)) == ["warn"] * 3
    change(rig, "ada", groups=("staff",))
    rig.run("rule", "allow", "staff", "front", "--hours", "mon 03:00-03:01")
    assert statuses(doors.access(rig.site)) == statuses(doors.groups(rig.site)) == ["ok"]
    change(rig, "ada", suspended=True)
    assert statuses(doors.access(rig.site)) == ["fail"]


def test_a_door_whose_traits_nobody_has_fails(make_rig):
    rig = make_rig("finger+palm")
    rig.enrol("ada", 1)
    (finding,) = doors.access(rig.site)
    assert finding.status == "fail" and "finger+palm" in finding.detail
    change(rig, "ada", require="finger")
    assert statuses(doors.access(rig.site)) == ["ok"]
    rig.run("lockdown", "on")
    assert "lock-down" in next(doors.access(rig.site)).detail


def test_a_paired_door_that_is_not_connected_fails_unless_it_is_a_rehearsal(make_rig):
    simulated, real = make_rig(), make_rig(name="real", init=False)
    real.run("init")
    offline = {"doors": {"front": {"online": False}}}
    assert "door pair" in next(doors.link(real.site, "front", offline)).fix
    for rig, status in ((simulated, "warn"), (real, "fail")):
        rig.pair("front")
        assert statuses(doors.link(rig.site, "front", offline)) == [status]
