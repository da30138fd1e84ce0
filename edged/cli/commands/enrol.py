"""Enrolling, identifying and training."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from edged.cli.options import DEFAULT_SITE, JsonOption, SiteOption, TraitName, YesOption
from edged.cli.output import print_json, progress, remark
from edged.cli.prompts import confirm
from edged.config.box import DEFAULT_FUSION
from edged.domain import names
from edged.domain.errors import EdgedError
from edged.host.signals import stop_on_signal
from edged.site import live, people
from edged.site.site import Site
from edged.wire.messages import Enrol

app = typer.Typer()

Label = Annotated[str | None, typer.Option(help="Which finger or hand, such as right-index.")]


@app.command()
def enrol(
    person: str,
    trait: TraitName,
    more: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="[--from IMAGE...]")] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--from", help="Pictures, in place of a reader.")
    ] = None,
    reader: Annotated[str | None, typer.Option(help="The reader at which the person stands.")] = None,
    label: Label = None,
    duress: Annotated[bool, typer.Option("--duress", help="This finger also raises a silent alarm.")] = False,
    timeout: Annotated[float, typer.Option(min=1, max=3600, help="Seconds before it is cancelled.")] = 120,
    yes: YesOption = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Enrol a finger, hand or face, from a live reader or from files. It takes effect at once."""
    if (more and not files) or (files and reader):
        raise typer.BadParameter(
            "give either --reader, or --from and the pictures. Quote a name with spaces."
        )
    here, name = Site(site), names.clean(person)
    if here.store.people.find(name) is None:
        confirm(f"Nobody is named {name!r} yet. Add them?", yes=yes)
    if files:
        from edged.daemon import enrolment
        from edged.daemon.roster import Roster

        roster = Roster(here.store, trait.value)
        enroller = enrolment.Enroller(here.store, roster, here.config.false_accept, name, label, duress)
        samples = enrolment.from_files(enroller, [*files, *(more or [])], remark)
        label, count = enroller.save(samples, here.actor).label, min(len(samples), enrolment.MAX_REFERENCES)
        here.tell_daemon()
    else:
        request = Enrol(
            person=name, trait=trait.value, reader=reader, label=label, duress=duress, timeout_s=timeout
        )
        answer = live.enrol(here, request, remark, stop_on_signal())
        label, count = answer["label"], answer["references"]
    print(f"Enrolled {name}: {trait} {label!r}, from {count} picture{'s' * (count != 1)}.")
    if here.store.policy().grouped and not here.store.people.named(name).groups:
        remark(
            "They are in no group, so no door opens for them yet. Give one with `edged person set --group`."
        )


@app.command()
def unenrol(person: str, trait: TraitName, label: Label = None, site: SiteOption = DEFAULT_SITE) -> None:
    """Erase one finger, hand or face of a person."""
    gone = people.unenrol(Site(site), person, trait.value, label)
    print(f"Erased the {trait} {gone.label!r}. Backups made earlier still hold it.")


@app.command()
def identify(
    trait: TraitName, images: list[Path], json: JsonOption = False, site: SiteOption = DEFAULT_SITE
) -> None:
    """Say who the site would take each picture for. It opens nothing."""
    from edged.daemon import identify as identifying
    from edged.daemon.roster import Roster
    from edged.daemon.warm_up import warm_up
    from edged.host.images import ImageError, read_image

    here, unread = Site(site), 0
    with progress() as report:
        roster = Roster.whole(here.store, trait.value, report)
    warm_up(roster.method, here.store)
    here.store.audit.act("identify", trait=trait.value, pictures=len(images))
    for path in images:
        try:
            answer = identifying.identify(here.store, roster, here.config.false_accept, read_image(path))
        except ImageError as error:
            remark(f"error: {error}")
            answer, unread = identifying.Answer(None, "unreadable", advice=str(error)), unread + 1
        if json:
            print_json({"file": str(path)} | dataclasses.asdict(answer))
        elif answer.reason != "unreadable":
            detail = answer.advice or (
                f"score {answer.score:.3g}" if answer.score is not None else "nobody enrolled"
            )
            print(f"{path}: {answer.person or 'nobody'} ({answer.reason}: {detail})")
    raise typer.Exit(1 if unread else 0)


@app.command()
def train(
    method: Annotated[list[str] | None, typer.Option(help="By default, those that the doors use.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Shorten the searches.")] = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Fit published methods on the site's own people. The daemon takes the result up at once."""
    from edged.daemon.trained import Trained
    from edged.recognition.methods import DEFAULTS

    here = Site(site)
    wanted = method or sorted({door.method for door in here.config.doors.values()} - {DEFAULT_FUSION})
    if own := {DEFAULT_FUSION, *DEFAULTS.values()}.intersection(wanted):
        raise EdgedError(
            f"{min(own)} needs no training: the daemon keeps it up to date", "Name a published method"
        )
    if not wanted:
        print("Nothing to train: the doors use the default methods, which the daemon keeps up to date.")
    for trained in [Trained(here.store, name) for name in wanted]:
        with progress() as report:
            count = trained.train(report, quick=quick)
        here.tell_daemon()
        print(f"Trained {trained.method.name} on {count} people.")
