"""Every message on the wire: one JSON object in one frame. docs/reference/wire.md describes them."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from edged.domain.doors import Condition, ContactSignal, FireSignal, LockSignal
from edged.domain.errors import EdgedError

LEASE_PERIOD_S = 0.5
LEASE_LIFE_S = 1.5
MAX_OPEN_S = 300.0
MAX_BYTES = 4096
MAX_ADMIN_BYTES = 3_000_000  # a picture for a simulated device
MAX_PICTURE_SIDE = 1280
MAX_SUBJECTS = 10**16  # generated fingers and hands

Token = Annotated[str, Field(pattern=r"^[0-9A-Za-z_-]{16,64}$")]
BadgeKey = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Name = Annotated[str, Field(min_length=1, max_length=100)]
DoorEvent = Literal["opened", "refused", "forced", "held_open", "closed", "exit_button", "unused"]
Side = Literal["in", "out"]
T = TypeVar("T")


class WireError(EdgedError):
    """A message or a connection that cannot be used."""


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)
    v: Literal[1] = 1

    def encode(self) -> bytes:
        return self.model_dump_json().encode()


# From a client.


class Lease(Message):
    """A door asks to be opened under this lease. Without one, the sender only listens."""

    type: Literal["lease"] = "lease"
    lease: Token | None = None
    heard: Token | None = None  # the last heartbeat's `proof`
    lock: LockSignal | None = None  # None where the door has no means to tell
    contact: ContactSignal | None = None
    fire: FireSignal | None = None


class Bye(Message):
    type: Literal["bye"] = "bye"


class Report(Message):
    """What happened at a door."""

    type: Literal["report"] = "report"
    ref: int = 0  # comes back in the reply; a report sent again under the same one is logged once
    event: DoorEvent
    id: Token | None = None


class Request(Message):
    ref: int = 0  # comes back in the reply
    actor: Annotated[str, Field(max_length=100)] = ""  # the account behind an admin key, for the audit log


class Status(Request):
    type: Literal["status"] = "status"


class Sync(Request):
    """Take up changes to the store, and to the configuration if asked, before replying."""

    type: Literal["sync"] = "sync"
    config: bool = False


class Open(Request):
    type: Literal["open"] = "open"
    door: Name
    open_s: Annotated[float, Field(gt=0, le=MAX_OPEN_S)]


class Reset(Request):
    type: Literal["reset"] = "reset"
    reader: Name


class Present(Request):
    type: Literal["present"] = "present"
    reader: Name
    width: Annotated[int, Field(ge=1, le=MAX_PICTURE_SIDE)]
    height: Annotated[int, Field(ge=1, le=MAX_PICTURE_SIDE)]
    channels: Literal[1, 3] = 1  # grey, or red, green and blue
    pixels: str  # base64, a byte for each channel, row after row


class Generate(Request):
    """Shows a simulated scanner or camera the generated finger or hand that has this number."""

    type: Literal["generate"] = "generate"
    reader: Name
    subject: Annotated[int, Field(ge=0, lt=MAX_SUBJECTS)]


class Type(Request):
    """A card or a PIN for a simulated reader."""

    type: Literal["type"] = "type"
    reader: Name
    text: Annotated[str, Field(max_length=1000)]
    bits: bool = False  # the text is a frame of 0s and 1s


class LastCard(Request):
    """Asks for the last card that a reader was shown and that belongs to nobody."""

    type: Literal["last_card"] = "last_card"
    reader: Name


class Look(Request):
    """A screen asks what to show at its door."""

    type: Literal["look"] = "look"
    side: Side = "in"


class Fault(Request):
    type: Literal["fault"] = "fault"
    reader: Name
    fault: Name | None = None  # None heals


class Preview(Request):
    type: Literal["preview"] = "preview"
    reader: Name
    linger: bool = False  # for a moment after a hand or face has left, give the frame that was read
    stages: bool = False  # of the last frame that was read, or else of the latest


class Rehearse(Request):
    """Asks whether a person could pass each door now."""

    type: Literal["rehearse"] = "rehearse"
    person: Name


class Recognise(Request):
    """Asks which enrolments some templates belong to. Only the box's own commands may."""

    type: Literal["recognise"] = "recognise"
    trait: Literal["finger", "palm", "face"]
    form: str  # the extractor and its version
    templates: Annotated[list[str], Field(max_length=30)]  # base64


class Enrol(Request):
    type: Literal["enrol"] = "enrol"
    person: Name
    trait: Literal["finger", "palm", "face"]
    reader: Name | None = None
    label: Name | None = None
    duress: bool = False
    replace: bool = False  # even if the enrolment that it replaces is better
    add: bool = False  # to the pictures of an enrolment, which are kept
    badge: BadgeKey | None = None  # the public key of a new one
    notice: Name | None = None  # the version that they consented to; by default, the site's
    timeout_s: Annotated[float, Field(gt=0, le=3600)] = 120.0


class FollowEnrol(Request):
    """Keeps an enrolment alive and fetches its news, or cancels it."""

    type: Literal["follow_enrol"] = "follow_enrol"
    enrolment: Token
    cancel: bool = False


# From the daemon.


class Heartbeat(Message):
    type: Literal["heartbeat"] = "heartbeat"
    proof: Token
    online: bool  # this client holds the door's lease and has shown that it receives
    held: bool = False  # another client holds it
    lockdown: bool = False
    stand_open: str | None = None  # the door's newest lease: it stays unlocked for as long as that is fresh
    alarms: tuple[str, ...] | None = None  # in an observer's first heartbeat: the id of each open alarm
    state: Condition | None = None  # of a door
    evacuation: bool = False


class Decision(Message):
    type: Literal["decision"] = "decision"
    id: Token
    seq: int = 0
    time: str
    door: str
    reader: str | None = None
    outcome: Literal["grant", "deny"]
    reason: str
    advice: str = ""
    retry: bool = False  # the picture was poor: nobody was refused
    next: tuple[str, ...] = ()  # the traits that can go on with this attempt
    person: str | None = None
    card: int | None = None
    open_s: Annotated[float, Field(gt=0, le=MAX_OPEN_S)] | None = None
    simulated: bool
    lease: str | None = None


class Alarm(Message):
    """For observers and administrators; never sent to a door."""

    type: Literal["alarm"] = "alarm"
    id: str | None = None  # the same each time that one alarm is sent
    time: str
    door: str  # empty when the alarm concerns no door
    alarm: str
    person: str | None = None
    reader: str | None = None
    detail: str = ""
    count: int = 1  # the incidents that are folded into it
    first: str | None = None  # the time of the first, if there are several; `time` is the last's
    others: bool = False  # it also stands for people whom it does not name

    def __str__(self) -> str:
        about = (
            self.alarm,
            self.door and f"door {self.door}",
            self.reader and f"reader {self.reader}",
            f"{self.person} and others" if self.others else self.person,
            f"{self.count} times" if self.count > 1 else None,
        )
        return ": ".join(filter(None, (", ".join(filter(None, about)), self.detail)))


class AlarmCleared(Message):
    """The alarm with this id has cleared, was acknowledged, or has given way to its repeat."""

    type: Literal["alarm_cleared"] = "alarm_cleared"
    id: str


class Health(Message):
    type: Literal["health"] = "health"
    status: dict[str, Any]


class Reply(Message):
    type: Literal["reply"] = "reply"
    ref: int
    body: dict[str, Any]


class Failure(Message):
    type: Literal["error"] = "error"
    ref: int | None = None
    error: str  # the cause and the next step, as sentences
    code: str = "invalid"
    cause: str = ""
    remedy: str = "See the daemon's log"
    operation: str | None = None

    @classmethod
    def of(cls, error: EdgedError, ref: int | None = None) -> "Failure":
        return cls(
            ref=ref,
            error=str(error),
            code=error.code,
            cause=error.cause,
            remedy=error.remedy,
            operation=error.operation,
        )

    def raised(self) -> WireError:
        return WireError(self.cause or self.error.rstrip("."), self.remedy, self.operation, code=self.code)


class _Referenced(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)
    ref: int


ToDaemon = (
    Lease
    | Bye
    | Report
    | Status
    | Sync
    | Open
    | Reset
    | Present
    | Generate
    | Type
    | LastCard
    | Look
    | Fault
    | Preview
    | Rehearse
    | Recognise
    | Enrol
    | FollowEnrol
)
FromDaemon = Heartbeat | Decision | Alarm | AlarmCleared | Health | Reply | Failure

_ON_FIRST_USE = ConfigDict(defer_build=True)  # a command uses few of the messages
_TO_DAEMON = TypeAdapter[ToDaemon](Annotated[ToDaemon, Field(discriminator="type")], config=_ON_FIRST_USE)
_FROM_DAEMON = TypeAdapter[FromDaemon](
    Annotated[FromDaemon, Field(discriminator="type")], config=_ON_FIRST_USE
)


def parse_to_daemon(data: bytes) -> ToDaemon:
    return _parse(_TO_DAEMON, data)


def ref_of(data: bytes) -> int | None:
    """Of a message that may be unusable in every other way."""
    try:
        return _Referenced.model_validate_json(data).ref
    except ValidationError:
        return None


def parse_from_daemon(data: bytes) -> FromDaemon:
    return _parse(_FROM_DAEMON, data)


def _parse(adapter: TypeAdapter[T], data: bytes) -> T:
    try:
        return adapter.validate_json(data)
    except ValidationError as error:
        raise WireError(f"malformed message: {first_problem(error)}", "See docs/reference/wire.md") from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: {problem['msg']}".removeprefix(": ")[:300]
