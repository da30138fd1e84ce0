"""One module for each group of commands; each holds a Typer named `app`."""
