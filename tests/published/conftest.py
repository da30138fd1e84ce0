import pytest

from edged.recognition import methods


@pytest.fixture
def load(request, monkeypatch):
    """Loads a method by name; only those of faces need the shared folder."""

    def method(name):
        if "face" in methods.METHODS[name][0]:
            monkeypatch.setenv("EDGED_MODELS", str(request.getfixturevalue("shared") / "models"))
        return methods.load(name)

    return method
