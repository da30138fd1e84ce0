"""Two people who edit one record."""

import base64

import pytest

from tests.console.serving import PASSWORD

RULE = {"group": "staff", "door": "safe"}
NEW = {"name": "edited", "role": "viewer"}
# Where the version is read; what makes the record; someone else's change; and one's own.
EDITS = {
    "rule": (
        "rules",
        ("PUT", "rules", RULE),
        ("PUT", "rules", RULE | {"hours": "mon"}),
        ("PUT", "rules", RULE),
    ),
    "opening": (
        "rules",
        ("PUT", "openings", {"door": "safe", "hours": "mon"}),
        ("PUT", "openings", {"door": "safe", "hours": "tue"}),
        ("DELETE", "openings?door=safe", None),
    ),
    "group": (
        "rules",
        ("PUT", "groups", {"name": "edited"}),
        ("PUT", "rules", RULE | {"group": "edited"}),
        ("DELETE", "groups?name=edited", None),
    ),
    "operator": (
        "operators",
        ("POST", "operators", NEW | {"password": PASSWORD}),
        ("PATCH", "operators/edited", {"role": "reception"}),
        ("PATCH", "operators/edited", {"role": "technician"}),
    ),
    "token": (
        "tokens",
        ("POST", "tokens", NEW),
        ("POST", "tokens", NEW | {"name": "other"}),
        ("DELETE", "tokens/edited", None),
    ),
    "heartbeat": (
        "alerts",
        ("PUT", "heartbeat", {"url": "https://one.invalid"}),
        ("PUT", "heartbeat", {"url": "https://two.invalid"}),
        ("PUT", "heartbeat", {"url": None}),
    ),
    "key": (
        "keys",
        ("POST", "keys", {"observer": "edited"}),
        ("POST", "keys", {"observer": "other"}),
        ("DELETE", "keys?name=edited", None),
    ),
}


@pytest.fixture
def api(served):
    client = served.client("admin")
    client.base_url = f"{served.url}/api/v1"
    return client


def send(api, method, path, body, version=None):
    seen = f"{'&' if '?' in path else '?'}version={version}" if version else ""
    return api.request(method, path + seen, json=body)


def assert_refused_until_read_again(api, source, theirs, own):
    seen = api.get(source).json()["version"]
    send(api, *theirs).raise_for_status()
    before = api.get(source).json()
    refused = send(api, *own, seen)
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "stale")
    assert api.get(source).json() == before
    send(api, *own, before["version"]).raise_for_status()
    assert api.get(source).json() != before


@pytest.mark.parametrize("record", EDITS)
def test_an_edit_of_what_has_changed_is_refused(api, record):
    source, make, theirs, own = EDITS[record]
    send(api, *make).raise_for_status()
    assert_refused_until_read_again(api, source, theirs, own)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PATCH", "", {"groups": ["staff"]}),
        ("POST", "/resume", None),
        ("POST", "/pins", {}),
        ("DELETE", "", None),
    ],
)
def test_a_change_to_a_person_who_was_changed_is_refused(api, method, path, body):
    person = "people/" + api.post("people", json={"name": f"Edited by {method}{path}"}).json()["id"]
    assert_refused_until_read_again(
        api, person, ("POST", f"{person}/suspend", None), (method, person + path, body)
    )


def test_an_import_applies_only_the_plan_that_was_shown(api):
    upload = {"file": base64.b64encode(b"name,card\nImported,31\n").decode()}
    shown = api.post("import", json=upload).json()["version"]
    api.post("people", json={"name": "Imported", "cards": [32]}).raise_for_status()
    refused = api.post("import", json=upload | {"apply": True, "version": shown})
    assert refused.json()["error"]["code"] == "stale"
    assert api.get("people", params={"search": "imported"}).json()["items"][0]["cards"] == [32]
