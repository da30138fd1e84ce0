"""The findings as one page that needs no other file and runs no script."""

import collections
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape
from importlib.metadata import version

from edged.diagnostics.doctor.findings import Finding

_HEAD = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>edged doctor</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .45rem .6rem; border-bottom: 1px solid #ddd }
td:last-child { overflow-wrap: anywhere }
td:first-child { font-weight: 600 }
td p { margin: .3rem 0 0 }
code { background: #0001; padding: 0 .2em }
footer { color: #555; margin-top: 1.5rem }
.ok td:first-child { color: #17692f }
.warn { background: #fff6dc } .warn td:first-child { color: #7a5200 }
.fail { background: #fde6e4 } .fail td:first-child { color: #a3170f }
.unchecked, .unchecked td:first-child { color: #666; background: #f1f1f1 }
</style>
<h1>edged doctor</h1>
"""
_TITLES = {"fail": "Failed", "warn": "Warnings", "unchecked": "Not checked", "ok": "Passed"}
_PACKAGES = ("numba", "numpy", "pyusb", "pyzmq")


def summary(findings: Sequence[Finding]) -> str:
    counts = collections.Counter(finding.mark for finding in findings)
    return " ".join(f"{title}: {counts[mark]}." for mark, title in _TITLES.items())


def render(findings: Sequence[Finding]) -> str:
    """The worst come first."""
    ordered = sorted(findings, key=lambda finding: list(_TITLES).index(finding.mark))
    about = [f"{name} {version(name)}" for name in _PACKAGES]
    about += [f"Python {platform.python_version()}", f"Linux {platform.release()} {platform.machine()}"]
    return (
        f"{_HEAD}<p>Box <b>{escape(platform.node())}</b>, edged {escape(version('edged'))}, "
        f"examined on {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC.</p>\n<p>{summary(findings)}</p>\n"
        "<table>\n<tr><th>Status<th>Check<th>Finding</tr>\n"
        f"{''.join(map(_row, ordered))}</table>\n"
        f"<footer>{escape(', '.join(about))}.<br>"
        "This page holds no biometrics, keys or people's names.</footer>\n</html>\n"
    )


def _row(finding: Finding) -> str:
    fix = f"<p><b>Fix:</b> {_prose(finding.fix)}</p>" if finding.fix else ""
    return (
        f'<tr class="{finding.mark}"><td>{finding.mark}<td>{escape(finding.check)}'
        f"<td>{_prose(finding.detail)}{fix}</tr>\n"
    )


def _prose(text: str) -> str:
    parts = escape(text).split("`")
    return "".join(f"<code>{part}</code>" if index % 2 else part for index, part in enumerate(parts))
