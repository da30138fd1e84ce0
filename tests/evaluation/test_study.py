import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from edged.domain.errors import EdgedError
from edged.domain.progress import silent
from edged.evaluation.cohort import Cohort, gather, partitions
from edged.evaluation.papers import GAR, PAPERS
from edged.recognition import methods
from tests.evaluation.folders import edged, even, linked, textures
from tests.published.people import PUBLISHED

IMAGE = PAPERS["face-palm-image"]


def flat(groups):
    return set(itertools.chain(*groups))


def test_the_papers_list_every_published_method_with_its_traits():
    as_published = [name for name in PUBLISHED if name != "palm-energy-tapered"]  # that one is our reading
    assert [name for paper in PAPERS.values() for name in paper.published] == as_published
    for paper in PAPERS.values():
        assert all(set(methods.METHODS[name][0]) <= set(paper.traits) for name in paper.published)


@pytest.mark.parametrize(("people", "samples", "sizes"), [(250, 12, (100, 50, 200)), (23, 7, (8, 4, 19))])
def test_no_probe_is_learnt_from_or_developed_on(people, samples, sizes):
    dealt = list(partitions(Cohort(IMAGE, people, samples, {}, []), 23, seed=0))
    assert [len(partition.holdouts) for partition in dealt] == [10, 10, 3]
    for partition in dealt:
        for image in partition.image.values():
            assert sorted(image) == list(range(people * samples))
            assert (np.ptp(image.reshape(people, samples) // samples, axis=1) == 0).all()
        assert not flat(partition.learning) & flat(partition.development)
        assert len({tuple(plan.probes) for plan in partition.holdouts}) == len(partition.holdouts)
        for plan in partition.holdouts:
            assert (len(partition.learning), len(partition.development), len(plan.keys)) == sizes
            assert not set(plan.probes) & flat(partition.learning + partition.development + plan.keys)
            assert not set(plan.key_subject) & set(plan.subject[list(flat(partition.development))])
            assert plan.mated.sum() == len(plan.probes) == sizes[2] * (samples - samples // 2)


def test_short_subjects_and_unreadable_images_are_left_out_by_name(tmp_path):
    paper = replace(IMAGE, fewest_people=5)
    faces, palms = textures(tmp_path / "a", even(6, 6) | {"short": 2}), textures(tmp_path / "b", even(9, 7))
    (palms / "s03/01.png").write_bytes(b"")
    cohort = gather(paper, {"face": [faces], "palm": [palms]}, 0, silent)
    assert (cohort.people, cohort.samples) == (6, 6)
    assert "'s03/01.png'" in cohort.notes[0]
    assert "'a/short'" in cohort.notes[1]
    assert palms / "s03/01.png" not in cohort.images["palm"]
    assert cohort == gather(paper, {"face": [faces], "palm": [palms]}, 0, silent)
    assert cohort != gather(paper, {"face": [faces], "palm": [palms]}, 1, silent)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--finger", "set", "--palm", "set"], "at least 10 subjects .* 3 for finger"),
        (["--finger", "set"], "--palm DIR"),
        (["--finger", "set", "--finger", "./set"], "given twice"),
        (["--method", "image-ga"], "no row 'image-ga'"),
    ],
)
def test_a_study_that_cannot_run_is_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(textures(tmp_path / "set", even(3, 4)).parent)
    with pytest.raises(EdgedError, match=message):
        edged("study", "palm-finger", *options)


@pytest.mark.parametrize("name", PAPERS)
def test_a_small_study_gives_the_papers_table_and_the_default_does_well(tmp_path, shared, monkeypatch, name):
    monkeypatch.setenv("EDGED_MODELS", str(shared / "models"))
    paper, options = PAPERS[name], []
    for trait in paper.traits:
        source = {"finger": "uareu", "palm": "tongji-roi", "face": "faces94"}[trait]
        folder = linked(tmp_path / trait, shared / "data" / trait / source, paper.fewest_people, 4)
        options += [f"--{trait}", folder]
    study = json.loads(edged("study", name, *options, "--cropped", "--quick", "--json").stdout)
    assert (study["people"], study["samples"], study["runs"]) == (paper.fewest_people, 4, 1)
    assert [(row["method"], row["published"]) for row in study["rows"]] == [
        *paper.published.items(),
        ("default", None),
    ]
    assert all(row["eer_interval"][0] <= row["eer"] < 0.4 for row in study["rows"])
    assert study["rows"][-1][GAR] > 0.95
