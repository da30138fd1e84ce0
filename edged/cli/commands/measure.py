"""`edged measure`, the group to which each `measure_*` module adds its command."""

import typer

app = typer.Typer()
group = typer.Typer(help="Repeat a study of the manual, or fit a matcher's weights.", no_args_is_help=True)
app.add_typer(group, name="measure")
