import json
import os
import shutil
import subprocess

from tests.rig import EDGED, cli, picture


def bench(tmp_path, *options, models=""):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "EDGED_MODELS": str(models or tmp_path)}
    command = [*EDGED, "bench", "--touches", "12", *map(str, options)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert not list(scratch.iterdir())
    return result


def folder(root, trait, subjects, takes=5):
    for number, subject in enumerate(subjects):
        (root / trait / str(number)).mkdir(parents=True)
        for take in range(takes):
            shutil.copy(picture(trait, subject, take), root / trait / str(number))
    return root / trait


def test_bench_gives_every_figure_and_right_answers(tmp_path, shared):
    done = bench(tmp_path, "--gallery", 30, "--json", models=shared / "models")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    for door in (result["finger"], result["palm"]):
        assert 0 < door["extract_ms"] < door["decide_ms"] <= door["decide_p99_ms"]
        assert min(door["decide_ratio"], door["touches_per_s"], door["enrol_ms"]) > 0
        answers = door["answers"]
        assert answers["let_in"] >= 5 and answers["kept_out"] >= 5 and sum(answers.values()) == 12
    assert 50 < result["rss_mb"] <= result["peak_rss_mb"]
    assert min(result["load_s"], result["start_s"]) > 0
    assert result["contourlet"]["decompose_ratio"] > 0 and result["face"]["extract_ms"] > 0
    assert "enrolling: 30 of 30" in done.stderr


def test_a_stranger_who_gets_in_fails_the_bench(tmp_path):
    fingers, palms = folder(tmp_path, "finger", [1, 1]), folder(tmp_path, "palm", [1, 2])
    done = bench(tmp_path, "--gallery", 1, "--finger", fingers, "--palm", palms)
    assert done.returncode == 1
    assert "the finger door let the wrong person in" in done.stderr
    assert "finger verdict" in done.stdout and "edged models fetch" in done.stdout


def test_too_few_pictures_are_refused(tmp_path):
    done = bench(tmp_path, "--finger", folder(tmp_path, "finger", [1, 2], takes=4))
    assert done.returncode == 1 and "too few pictures" in done.stderr


def test_a_gallery_past_the_limits_is_wrong_usage():
    assert cli("bench", "--gallery", 0).status == cli("bench", "--gallery", 100_001).status == 2
