"""The shapes that several routes share."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from edged.domain import names
from edged.domain.errors import EdgedError
from edged.domain.people import Limit, parse_limit

T = TypeVar("T")


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Items(BaseModel, Generic[T]):
    items: list[T]


class Problem(BaseModel):
    code: str
    cause: str
    remedy: str
    message: str
    field: str | None


class Failure(BaseModel):
    error: Problem


def checked(check: Callable[[str], object]) -> AfterValidator:
    """Runs one of the product's own checks early, so that its error names the field."""

    def validate(text: str) -> str:
        try:
            check(text)
        except EdgedError as error:
            raise ValueError(error.cause) from None
        return text

    return AfterValidator(validate)


def _limit(text: Any) -> Limit:
    return parse_limit(str(text))


Text = Annotated[str, Field(min_length=1, max_length=100)]
Name = Annotated[str, Field(max_length=1000), checked(names.clean)]
When = Annotated[
    Limit,
    BeforeValidator(_limit),
    WithJsonSchema({"type": "string", "description": "YYYY-MM-DD, or with HH:MM on the site's clock"}),
]
PageSize = Annotated[int, Query(ge=1, le=500)]
