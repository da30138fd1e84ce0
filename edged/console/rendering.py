"""Filling templates. Everything that goes into one is escaped."""

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("edged.console"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "" if value is None else value,
)


def render(request: Request, page: str, status: int = 200, /, **values: object) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)
    can = caller.actor.can if caller else lambda right: False
    template = _TEMPLATES.get_template(f"{page}.html")
    return HTMLResponse(template.render(caller=caller, can=can, path=request.scope["path"], **values), status)
