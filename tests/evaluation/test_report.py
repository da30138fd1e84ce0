import subprocess
from html.parser import HTMLParser

import pytest

from tests.evaluation.folders import edged, even, linked, textures

ODD_NAME = "<i id=odd>&amp;"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.text = [], [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text.append(data)


@pytest.fixture
def shown(tool, tmp_path):
    """A report as Chromium holds it, once it is known to need nothing else and to hold no picture."""

    def show(report):
        # Its sandbox cannot start as root or in most containers. No name resolves, so it stays offline.
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        command = [
            tool("chromium"),
            *flags,
            f"--user-data-dir={tmp_path}/profile",
            "--dump-dom",
            report.as_uri(),
        ]
        page = Page(subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout)
        assert not {"img", "image", "script", "link", "iframe", "i"} & set(page.tags)
        assert all(link.startswith("#") for link in page.links)
        assert {"ROC", "DET", "CMC", "False acceptance rate", "genuine", "impostor"} <= set(page.text)
        return page

    return show


def test_an_evaluations_page_has_its_table_curves_and_risk_and_names_stay_text(tmp_path, shown):
    root, report = textures(tmp_path / ODD_NAME, even(16, 4) | {ODD_NAME: 1}), tmp_path / "report.html"
    printed = edged(
        "evaluate", "palm", root, "--cropped", "--method", "palm-energy", "--report", report
    ).stdout
    page = shown(report)
    row = next(line for line in printed.splitlines() if line.startswith("palm-energy "))
    assert set(row.split()[:7]) <= set(page.text)
    assert page.tags.count("svg") == 5
    assert "Predicted false-match rate" in page.text
    assert sum(ODD_NAME in text for text in page.text) == 3  # title, heading and note


def test_a_studys_page_shows_the_published_figure_and_the_search(tmp_path, shared, shown, monkeypatch):
    monkeypatch.setenv("EDGED_MODELS", str(shared / "models"))
    faces = linked(tmp_path / "faces", shared / "data/face/faces94", 20, 4)
    palms, report = textures(tmp_path / "palms", even(20, 4)), tmp_path / "report.html"
    options = ["--face", faces, "--palm", palms, "--cropped", "--quick", "--runs", 2, "--method", "image-pso"]
    edged("study", "face-palm-image", *options, "--report", report)
    page = shown(report)
    assert {"GAR 94.26%", "Best fitness"} <= set(page.text)
    assert any("the full study has 250" in text and "Quick run" in text for text in page.text)
