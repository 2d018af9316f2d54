"""The command's entry point, and how it ends on bad input."""

import sys
from typing import Annotated

import typer

from stackelberg.cli import comparing, games, learning, sites, solving
from stackelberg.games.errors import StackelbergError
from stackelberg.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(solving.solve)
app.command()(solving.evaluate)
app.command()(games.generate)
app.command()(games.convert)
app.command()(learning.learn)
app.command()(comparing.compare)
app.command()(sites.new)
app.command()(sites.patrols)
app.command()(sites.report)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"stackelberg {__version__}")
        raise typer.Exit


@app.callback()
def _stackelberg(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Security games on graphs: find the patrol that a defender should commit to."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Bad input exits with status 2 and one message."""
    try:
        app(arguments, prog_name="stackelberg")
    except StackelbergError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
