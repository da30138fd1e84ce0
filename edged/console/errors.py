"""Errors as HTTP answers: JSON for programs, and a page for people."""

import re

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from edged.console.rendering import render
from edged.domain.errors import EdgedError, UnavailableError
from edged.store.crypto import StoreError
from edged.wire.connection import NoAnswerError

_STATUS = {
    "unauthenticated": 401, "forbidden": 403, "not_found": 404, "wrong_method": 405, "too_slow": 408,
    "conflict": 409, "too_large": 413, "too_often": 429, "unavailable": 503,
}  # fmt: skip


def answer(request: Request, error: Exception) -> Response:
    known, field = _known(error)
    status = 503 if isinstance(known, NoAnswerError | StoreError) else _STATUS.get(known.code, 400)
    remedy = re.sub(r"--([a-z-]+)", lambda option: f"the {option[1].replace('-', ' ')} field", known.remedy)
    message = f"{known.cause[:1].upper()}{known.cause[1:]}. {remedy}{'' if remedy.endswith('?') else '.'}"
    if request.scope["path"].startswith(("/api/", "/metrics")):
        body = {
            "code": known.code,
            "cause": known.cause,
            "remedy": remedy,
            "message": message,
            "field": field,
        }
        return JSONResponse(
            {"error": body}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None
        )
    if status == 401:
        return RedirectResponse("/login", 303)
    return render(request, "error", status, message=message)


def _known(error: Exception) -> tuple[EdgedError, str | None]:
    if isinstance(error, EdgedError):
        return error, None
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        field = next((part for part in problem["loc"][1:] if isinstance(part, str)), None)
        cause = (
            f"{(field or 'the request').replace('_', ' ')}: {problem['msg'].removeprefix('Value error, ')}"
        )
        return EdgedError(cause[:300], "Correct it"), field and field[:100]
    if isinstance(error, HTTPException):
        code = {404: "not_found", 405: "wrong_method"}.get(error.status_code, "invalid")
        return EdgedError(error.detail, "Check the address", code=code), None
    return UnavailableError(f"the store cannot be used: {error}", "Run the checks in Diagnostics"), None
