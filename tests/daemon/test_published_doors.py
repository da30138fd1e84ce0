"""Real fingers, hands and faces at a door that the default fusion or a published one decides."""

import signal
import subprocess

import pytest

from tests.rig import Rig, until

PEOPLE = 12
SETS = {"finger": "finger/uareu", "palm": "palm/casia-hand", "face": "face/faces94"}
METHODS = dict.fromkeys(("feature", "sum", "product"), "finger+palm") | dict.fromkeys(
    ("weighted-sum", "image-average", "image-ga", "image-pso", "eigen-sum", "canonical-sum"), "face+palm"
)
LOOSE_RISK = 0.5


@pytest.fixture(scope="module")
def pictures(shared):
    """[trait][subject][take]"""
    subjects = {
        trait: sorted((shared / "data" / name).iterdir())[: PEOPLE + 1] for trait, name in SETS.items()
    }
    return {trait: [sorted(one.iterdir()) for one in folders] for trait, folders in subjects.items()}


@pytest.fixture(scope="module")
def site(tmp_path_factory, shared, pictures):
    folder = tmp_path_factory.mktemp("published") / "site"
    with pytest.MonkeyPatch.context() as patch, Rig(folder, "finger+palm+face") as rig:
        patch.setenv("EDGED_MODELS", str(shared / "models"))
        for trait, subjects in pictures.items():
            for number, takes in enumerate(subjects[:PEOPLE]):
                rig.run("enrol", f"person-{number}", trait, "--from", *takes[:4])
        rig.append('method = "default"\n')
        rig.configure(window_s=60)
        yield rig.start()


def use(site, method, require, risk=1e-4):
    site.configure(method=method, require=require, false_accept=risk)
    site.run("reload")


def attempt(site, pictures, **subjects):
    """The reasons and the person let in, when each trait is shown by the subject given for it."""
    decisions = [site.present(pictures[t][n][5], reader=f"{t}0").decision for t, n in subjects.items()]
    return [decision.reason for decision in decisions], decisions[-1].person


@pytest.mark.parametrize("method", METHODS)
def test_a_published_fusion_opens_for_the_right_person_once_trained(site, pictures, method):
    use(site, method, METHODS[method], LOOSE_RISK)
    assert f"on {PEOPLE} people" in site.run("train", "--quick").out
    assert site.status()["doors"]["front"]["problem"] is None
    traits = METHODS[method].split("+")
    for number in range(PEOPLE):  # the weak ones turn many regulars away
        _, person = attempt(site, pictures, **dict.fromkeys(traits, number))
        if person:
            break
    assert person == f"person-{number}"


def test_a_loose_risk_does_not_let_two_people_make_a_pair(site, pictures):
    use(site, "sum", "finger+palm", LOOSE_RISK)
    site.run("train")
    assert attempt(site, pictures, finger=0, palm=1) == (["next_trait", "next_trait"], None)
    assert attempt(site, pictures, finger=PEOPLE) == (["mismatch"], None)
    use(site, "sum", "finger+palm", 1e-30)
    assert "cannot reach the risk" in site.status()["doors"]["front"]["problem"]


def test_the_default_fusion_takes_a_face_with_its_own_palm_only(site, pictures):
    use(site, "default", "face+palm")
    assert attempt(site, pictures, face=1, palm=1) == (["next_trait", "granted"], "person-1")
    assert attempt(site, pictures, palm=1, face=PEOPLE) == (["next_trait", "mismatch"], None)
    use(site, "default", "finger+palm+face")
    assert attempt(site, pictures, palm=2, face=2, finger=2) == (["next_trait"] * 2 + ["granted"], "person-2")


def test_a_face_alone_grants_nothing(site, pictures):
    use(site, "default", "face")
    assert "photograph" in site.status()["doors"]["front"]["problem"]
    assert attempt(site, pictures, face=0) == (["unavailable"], None)
    assert site.run("identify", "face", pictures["face"][0][5], "--json").lines[0]["person"] == "person-0"


def test_one_camera_serves_face_and_palm_from_the_first_person(make_rig, site, pictures):
    rig = make_rig("face+palm")
    path = rig.folder / "edged.toml"
    path.write_text(path.read_text().replace("simulated = true", 'simulated = true\ncamera = "one"'))
    rig.configure(window_s=60)
    for trait in ("face", "palm"):
        rig.run("enrol", "one", trait, "--from", *pictures[trait][0][:4])
    decisions = [rig.start().present(pictures["face"][0][5], reader="palm0").decision]
    decisions.append(rig.present(pictures["palm"][0][5], reader="palm0").decision)
    assert [(one.reader, one.person) for one in decisions] == [("face0", None), ("palm0", "one")]


def test_an_interrupted_training_leaves_the_old_model(site):
    site.run("train", "--method", "image-ga", "--quick")
    sealed = "SELECT sealed FROM models WHERE method = 'image-ga'"
    before = site.sql(sealed)
    with site.write_lock("store.db"):  # keeps a quick training from ending before the kill
        command = site.spawn("train", "--method", "image-ga", stderr=subprocess.PIPE)
        assert any("image-ga" in line for line in command.stderr)
        command.kill()
        assert command.wait() == -signal.SIGKILL
    assert site.sql(sealed) == before


def test_an_erasure_takes_the_models_with_it_and_the_daemon_trains_again(site, pictures):
    use(site, "eigen-sum", "face+palm", LOOSE_RISK)
    site.run("train")
    sealed = "SELECT sealed FROM models WHERE method = 'eigen-sum'"
    before = site.sql(sealed)
    site.run("person", "add", "never-enrolled")
    site.run("person", "remove", "never-enrolled", "--yes")
    assert site.sql(sealed) == before
    site.run("unenrol", f"person-{PEOPLE - 1}", "palm")
    until(lambda: site.sql(sealed) not in (None, before))
    site.run("enrol", f"person-{PEOPLE - 1}", "palm", "--from", *pictures["palm"][PEOPLE - 1][:4])


def test_training_on_too_few_people_says_how_many_it_needs(rig):
    rig.enrol("one", 0)
    rig.append('method = "finger-energy"\n')
    assert "Enrol 7 more" in rig.fails("train")
    assert rig.start().show(0).decision.reason == "unavailable"
    assert "edged train" in rig.status()["doors"]["front"]["problem"]
