"""Each role's main jobs, in Chromium, on `edged demo --console` with its real daemon."""

import subprocess
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.serving import PASSWORD
from tests.rig import EDGED, PATIENCE_S

expect.set_options(timeout=PATIENCE_S * 1000)
HOSTILE = "<img src=x onerror=alert(1)> & Co"


@pytest.fixture(scope="module")
def demo():
    command = [*EDGED, "demo", "--console", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            password = next(line for line in process.stdout if "password" in line).split()[-1]
            url = next(process.stdout).split()[-1]
            with httpx.Client(base_url=f"{url}api/v1", trust_env=False, timeout=PATIENCE_S) as api:
                login = api.post("/login", json={"name": "demo", "password": password})
                api.headers["X-CSRF-Token"] = login.json()["csrf"]
                for role in ("admin", "reception", "technician", "viewer"):
                    api.post("/operators", json={"name": role, "role": role, "password": PASSWORD})
                yield SimpleNamespace(url=url, api=api)
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture(scope="module")
def browser(tool):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"))


@pytest.fixture
def log_in(demo, browser):
    """Fails the test if a script does, or the content policy stops anything."""
    context, faults = browser.new_context(base_url=demo.url), []
    context.set_default_timeout(PATIENCE_S * 1000)
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("dialog", lambda dialog: dialog.accept())

    def as_(role):
        page.goto("/")
        page.get_by_label("Name").fill(role)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Doors")).to_be_visible()
        return page

    yield as_
    context.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def show(demo, reader, text):
    demo.api.post(f"/readers/{reader}/simulate", json={"text": text}).raise_for_status()


def test_reception_adds_and_enrols_someone_who_then_gets_in(demo, log_in):
    page = log_in("reception")
    page.goto("/people")
    page.get_by_label("Name", exact=True).fill("Person 1")
    press(page, "Add person")
    expect(page.get_by_role("alert")).to_contain_text("already someone")
    expect(page.locator("[aria-invalid]")).to_have_value("Person 1")
    page.get_by_label("Name", exact=True).fill(HOSTILE)
    page.get_by_label("staff").check()
    press(page, "Add person")
    expect(page.locator("h1")).to_have_text(HOSTILE)
    page.get_by_role("link", name="Enrol").click()
    page.get_by_label("agrees").check()
    press(page, "Start")
    news = page.locator("#news li")
    expect(news).to_have_count(1)
    while "trial matched" not in page.locator("#news").inner_text():
        count = news.count()
        show(demo, "finger0", "8")
        expect(news).not_to_have_count(count)
    expect(news.last).to_contain_text("Enrolled")
    page.goto("/")
    demo.api.post("/doors/lobby/open").raise_for_status()
    expect(page.locator("#events")).to_contain_text("demo opened door lobby")
    for _ in range(3):  # a generated touch may be a poor one
        show(demo, "finger0", "8")
    expect(page.locator("#events")).to_contain_text(f"Door front was granted to {HOSTILE}")


def test_reception_gives_a_visitor_a_pin_that_opens_the_lobby(demo, log_in):
    page = log_in("reception")
    page.goto("/visitors")
    page.get_by_label("Name").fill("Visitor 1")
    page.get_by_label("Until").fill("2999-01-01T10:00")
    page.get_by_label("lobby").check()
    page.get_by_label("QR code", exact=True).check()
    press(page, "Add visitor")
    expect(page.get_by_alt_text("Their QR code")).to_be_visible()
    show(demo, "pin2", page.locator("#pass code").inner_text())
    page.goto("/")
    expect(page.locator("#events")).to_contain_text("Door lobby was granted to Visitor 1")


def test_reception_maps_a_column_and_imports(log_in):
    page = log_in("reception")
    page.goto("/import")
    staff = {"name": "staff.csv", "mimeType": "text/csv", "buffer": b"name,Plastic\nListed 1,501\n"}
    page.get_by_label("Staff list").set_input_files(staff)
    press(page, "See what changes")
    page.get_by_label("What it holds").select_option("card")
    press(page, "See what changes")
    expect(page.locator("#plan")).to_contain_text("cards 501")
    press(page, "Apply")
    expect(page.locator("#plan")).to_contain_text("Applied: 1 added")


def test_an_admin_sets_a_rule_and_locks_down_and_a_viewer_sees_why(log_in):
    page = log_in("admin")
    press(page, "Lock down lobby")
    expect(page.locator("#doors")).to_contain_text("locked down")
    press(page, "Show card")
    expect(page.locator("#events")).to_contain_text("the door was in lock-down")
    press(page, "Lift lobby")
    expect(page.locator("#doors")).not_to_contain_text("locked down")
    page.goto("/rules")
    page.locator("[data-api='PUT /rules'] [name=hours]").fill("sun 10:00-11:00")
    press(page, "Allow")
    expect(page.get_by_role("img", name="sun 10:00-11:00").locator(".on")).to_have_count(2)
    press(page, "Log out")
    page.wait_for_url("**/login")
    log_in("viewer").goto("/history?outcome=deny&door=lobby")
    page.get_by_role("link", name="Why?").first.click()
    expect(page.locator("main")).to_contain_text("door lobby is in lock-down")


def test_a_technician_previews_a_reader_and_sees_no_people(demo, log_in):
    page = log_in("technician")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Now", "Diagnostics"])
    page.goto("/diagnostics")
    press(page, "Preview palm1")
    expect(page.get_by_alt_text("What the reader sees")).to_be_visible()
    press(page, "Stop")
    press(page, "Run the checks")
    expect(page.locator("#findings")).to_contain_text("audit chain")
    assert "Person 1" not in page.content()
    acts = {event["text"] for event in demo.api.get("/events").json()["items"]}
    assert {"Preview: palm1 (by technician)", "Checks run (by technician)"} <= acts


def test_no_page_is_wider_than_a_phone(demo, log_in):
    page, person = log_in("admin"), demo.api.get("/people").json()["items"][0]["id"]
    page.set_viewport_size({"width": 360, "height": 740})
    paths = [link.get_attribute("href") for link in page.locator("nav a").all()]
    for path in (*paths, f"/people/{person}", f"/people/{person}/enrol"):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
