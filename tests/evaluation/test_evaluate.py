import csv
import itertools
import json

import numpy as np
import pytest

from edged.domain.errors import EdgedError
from edged.domain.progress import silent
from edged.evaluation import datasets, evaluate, metrics, protocols
from edged.host.images import read_image
from edged.published.eigen import EigenMethod
from edged.recognition import methods
from tests.evaluation.folders import edged, even, linked, textures


def measure(root, *options, method="palm-energy"):
    table = root.parent / "scores.csv"
    result = edged(
        "evaluate", "palm", root, "--cropped", "--method", method, "--json", "--scores", table, *options
    )
    with table.open(newline="") as file:
        return json.loads(result.stdout), list(csv.DictReader(file)), result.stderr


def test_pairs_compares_every_two_images_once_and_the_file_gives_the_same_rates(tmp_path):
    root = textures(tmp_path / "set", {"a": 3, "b": 4, "c": 2, "d": 1})
    summary, rows, said = measure(root)
    names = sorted(path.relative_to(root).as_posix() for path in root.glob("*/*"))
    assert [(row["reference"], row["probe"]) for row in rows] == list(itertools.combinations(names, 2))
    assert list(rows[0]) == ["reference", "probe", "score"]
    score = np.array([float(row["score"]) for row in rows])
    mated = np.array([row["reference"][0] == row["probe"][0] for row in rows])
    assert summary["eer"] == metrics.tradeoff(score[mated], score[~mated]).eer < 0.2
    assert list(summary["frr_at_far"]) == ["0.001", "0.0001"]
    assert (summary["rank1"], summary["failed_to_acquire"], summary["refused"]) == (1, 0, 0)
    assert summary["extract_ms"] > 0
    assert "impostors only: 'd'" in said


def test_split_enrols_the_first_half_rounded_down(tmp_path):
    _, rows, _ = measure(textures(tmp_path / "set", {"a": 3, "b": 4, "c": 1}), "--protocol", "split")
    probes = ["a/01.png", "a/02.png", "b/02.png", "b/03.png", "c/00.png"]
    assert [(row["reference"], row["probe"]) for row in rows] == list(itertools.product("ab", probes))


def test_an_unreadable_image_keeps_its_rows_and_strays_are_named_before_the_work(tmp_path):
    root = textures(tmp_path / "set", even(3, 3))
    (root / "s01/02.png").write_bytes(b"not a picture")
    (root / "s00/notes.txt").touch()
    (root / "empty").mkdir()
    summary, rows, said = measure(root)
    lowest = min(float(row["score"]) for row in rows)
    assert [float(row["score"]) for row in rows if "s01/02.png" in row.values()] == [lowest] * 8
    assert summary["failed_to_acquire"] == summary["refused"] == 1 / 9
    assert summary["rank1"] == 8 / 9
    assert all(said.index(name) < said.index("extracting") for name in ("s01/02.png", "notes.txt", "empty"))


def test_names_stay_text_in_the_scores(tmp_path):
    _, rows, _ = measure(textures(tmp_path / "set", {"=1+1": 2, 'a,"b"\nc': 2}), "--protocol", "split")
    assert {row["reference"] for row in rows} == {"'=1+1", 'a,"b"\nc'}


def test_a_method_that_learns_defaults_to_split_and_never_sees_a_probe(tmp_path):
    root, seen = textures(tmp_path / "set", even(4, 4)), []

    class Watched(EigenMethod):
        def learn(self, people, progress):
            seen.extend(itertools.chain(*people))
            return super().learn(people, progress)

    method = Watched("watched", methods.load("palm-eigen").extractors)
    evaluate.evaluate(evaluate.prepare("palm", root, [method], None, True, silent), silent)
    references = [read_image(path) for path in root.glob("*/0[01].png")]
    assert set(seen) == {method.extractors[0].extract(image, cropped=True).template for image in references}


def test_several_methods_share_one_run_and_a_fitted_one_is_proved_on_strangers(tmp_path):
    summary, rows, _ = measure(textures(tmp_path / "set", even(20, 4)), "--method", "palm-kdda")
    assert [(each["method"], each["protocol"]) for each in summary["methods"]] == [
        ("palm-energy", "split"),
        ("palm-kdda", "split"),
    ]
    assert [row["method"] for row in rows] == ["palm-energy"] * 800 + ["palm-kdda"] * 800
    assert summary["methods"][1]["risk"]["impostors"] == 10 * 2 * 19


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (even(1, 4), [], "at least 2"),
        (even(3, 1), [], "two images"),
        (even(2, 2), ["--method", "palm-eigen", "--protocol", "pairs"], "--protocol split"),
        (even(2, 2), ["--method", "sum"], "edged study"),
        (even(2, 2), ["--method", "nbis"], "not a palm method"),
        (even(2, 2), ["--method", "palm-energy"], "--cropped"),
        (even(2, 2), ["--scores", "no/such/folder.csv"], "no folder"),
        (even(2, 2), ["--report", "."], "is a folder"),
        ({}, [], "not a folder"),
    ],
)
def test_what_cannot_be_measured_is_refused(tmp_path, counts, options, message):
    with pytest.raises(EdgedError, match=message):
        edged("evaluate", "palm", textures(tmp_path / "set", counts), *options)


def test_too_many_comparisons_are_refused_at_once(tmp_path):
    dataset = datasets.Dataset(tmp_path, {str(n): [tmp_path] * 10 for n in range(700)}, [])
    with pytest.raises(EdgedError, match="--protocol split"):
        protocols.make_plan(dataset, "pairs")


def test_the_peer_gives_nbis_own_scores(tmp_path, shared):
    nbis = pytest.importorskip("nbis")
    root = linked(tmp_path / "set", shared / "data/finger/uareu", 2, 2)
    result = edged("evaluate", "finger", root, "--method", "nbis", "--scores", tmp_path / "scores.csv")
    engine = nbis.new_nbis_extractor(
        nbis.NbisExtractorSettings(
            min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=None
        )
    )
    minutiae = [engine.extract_minutiae(path.read_bytes()) for path in sorted(root.glob("*/*"))]
    scores = np.loadtxt(tmp_path / "scores.csv", delimiter=",", skiprows=1, usecols=2)
    assert scores.tolist() == [a.compare(b) for a, b in itertools.combinations(minutiae, 2)]
    assert "nbis" in result.stdout
