"""Arguments that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from stackelberg.games.errors import OptionError

GameArgument = Annotated[
    str,
    typer.Argument(
        metavar="GAME", help="A game file, a built-in name such as depot, or openspiel:NAME."
    ),
]
Rounds = Annotated[int | None, typer.Option(help="Override the game's number of rounds.")]
Seed = Annotated[int, typer.Option(help="Seed of all random choices.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save to this file.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting of the game. Repeatable."),
]


def look_here_for(*names: str | None, anyway: bool = False) -> None:
    """Let a module:object among these, or `anyway` any other, name a file in the current folder."""
    if anyway or any(":" in name for name in names if name):
        from stackelberg.comparison.experiment import search_for_modules

        search_for_modules(Path.cwd())


def keywords(pairs: list[str] | None, **flags: Any) -> dict[str, Any]:
    """KEY=VALUE arguments, and the flags that were given, as keywords. Values are JSON or text."""
    found = {}
    for pair in pairs or []:
        key, equals, text = pair.partition("=")
        if not equals:
            raise OptionError(f"{pair!r} has no value. Write it as KEY=VALUE.")
        try:
            value = json.loads(text)
        except ValueError:
            value = text
        found[key.strip().replace("-", "_")] = value
    return found | {key: value for key, value in flags.items() if value is not None}
