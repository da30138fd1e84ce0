from dataclasses import replace

import numpy as np
import pytest

from edged.domain.errors import EdgedError
from edged.domain.progress import silent
from edged.host.images import read_image
from edged.published.method import everyone
from edged.published.thumbnails import SIZE_PX
from edged.recognition import methods
from edged.transforms import haar
from tests.published.people import PUBLISHED, enrolled, made_up


def scores(method, people, probe):
    gallery = enrolled(method, method.learn(people, silent), people)
    return np.array([candidate.score for candidate in gallery.verify(probe, range(len(people)))])


@pytest.mark.parametrize("name", PUBLISHED)
def test_every_method_keeps_the_contract(load, name):
    method = replace(load(name), quick=True)
    assert (method.name, tuple(each.trait for each in method.extractors)) == (name, methods.METHODS[name][0])
    people = made_up(method, 14, 5, noise=0.03)
    references = [person[: 2 + key % 3] for key, person in enumerate(people)]
    model = method.learn(references[:12], silent)
    assert all(array.dtype.kind in "bf" for array in model.values())
    gallery = enrolled(method, model, references)
    for key, person in enumerate(people):
        found = gallery.search(person[4])
        assert found[0].key == key
        keys, best_first = [each.key for each in found], [each.score for each in found]
        assert [each.score for each in gallery.verify(person[4], keys)] == pytest.approx(best_first)
        assert gallery.compare(person[3:], keys)[0][1] == pytest.approx(best_first, rel=0.01, abs=0.01)
        assert {each.fmr for each in found} == {1}
    gallery.remove(3)
    assert len(gallery) == 13
    assert 3 not in [each.key for each in gallery.search(people[3][4])]
    assert method.gallery(model).search(people[0][0]) == []


def test_an_unfitted_method_says_to_train(load):
    with pytest.raises(EdgedError, match="edged train"):
        load("sum").gallery({})


def test_a_projection_needs_people(load):
    method = load("palm-kdda")
    with pytest.raises(EdgedError, match="at least 4 people"):
        method.learn(made_up(method, 3, 4), silent)


@pytest.mark.parametrize(("name", "rule"), [("sum", np.add), ("product", np.multiply)])
def test_score_fusion_combines_the_two_methods_distances(load, name, rule):
    *people, (probe, *_) = made_up(load(name), 7, 4)
    alone = [
        -scores(load(single), [[each[part] for each in person] for person in people], probe[part])
        for single, part in (("finger-energy", slice(240)), ("palm-energy", slice(240, None)))
    ]
    np.testing.assert_allclose(-scores(load(name), people, probe), rule(*alone), rtol=1e-5)


@pytest.mark.parametrize("name", ["feature", "sum", "product"])
def test_neither_traits_units_decide(load, name):
    method = load(name)
    people = made_up(method, 7, 4)
    gain = np.where(np.arange(len(people[0][0]) // 4) < 60, 1, 256).astype("<f4")
    louder = [[(np.frombuffer(each, "<f4") * gain).tobytes() for each in person] for person in people]
    assert len(gain) == (184 if name == "feature" else 120)
    np.testing.assert_allclose(
        scores(method, people[1:], people[0][0]), scores(method, louder[1:], louder[0][0]), rtol=1e-4
    )


def test_one_stray_reference_is_outvoted_and_a_wide_spread_loosens_the_threshold(load):
    def at(x, y=0.0):
        return np.array([x, y] + [0] * 58, "<f4").tobytes()

    keys = [
        [at(0), at(5), at(5), at(5)],
        [at(0.9)],
        [at(0.9)] * 4,
        [at(0.9), at(0, 0.9), at(-0.9), at(0, -0.9)],
    ]
    gallery = enrolled(load("finger-energy"), {"finger_scale": np.ones(60, np.float32)}, keys)
    distances = [-candidate.score for candidate in gallery.verify(at(0), range(4))]
    assert distances == pytest.approx([5 / 1.25, 0.9, 0.9 / 0.75, 0.9 / 1.25])


def noisy_faces(method, people, samples, noise=0.8):
    """People whose palms tell them apart and whose faces are noise."""
    rng = np.random.default_rng(1)
    return [
        [rng.bytes(SIZE_PX**2) + each[SIZE_PX**2 :] for each in person]
        for person in made_up(method, people, samples, noise)
    ]


def test_the_weighted_sum_leans_on_the_better_trait(load):
    method = load("weighted-sum")
    people = noisy_faces(method, 150, 6, noise=0.5)
    spaces = method.embed(method.learn(people[:120], silent), everyone(people[120:]))
    face, palm = (space.std(axis=0).mean() for space in spaces)
    assert palm > 1.5 * face


@pytest.mark.parametrize("name", ["image-ga", "image-pso"])
def test_a_search_improves_the_mask_and_the_mask_makes_the_fused_picture(load, name):
    method = replace(load(name), quick=True)
    people = noisy_faces(method, 24, 6)
    model = method.learn(people, silent)
    assert model["convergence"][-1] > model["convergence"][0]
    face, palm = method.features(everyone(people))
    fused = haar.reconstruct(np.where(model["mask"], palm, face), 2).reshape(len(face), -1)
    np.testing.assert_allclose(model["basis0"] @ model["basis0"].T, fused @ fused.T, atol=0.05)


def test_thumbnails_come_from_real_pictures_and_not_from_blank_ones(load, shared):
    pictures = ["face/faces94", "palm/casia-hand"]
    for extractor, folder in zip(load("eigen-sum").extractors, pictures, strict=True):
        image = read_image(min((shared / "data" / folder).glob("*/01.*")))
        assert len(extractor.extract(image).template) == extractor.template_bytes
        for shape in [(1, 1), (3, 900), (480, 640)]:
            for cropped in (False, True):
                blank = extractor.extract(np.full(shape, 90, np.uint8), cropped=cropped)
                assert blank.template is None
                assert blank.refusal
