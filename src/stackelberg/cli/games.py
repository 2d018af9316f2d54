"""Commands that write game files."""

from pathlib import Path
from typing import Annotated

import typer

import stackelberg as sg
from stackelberg.cli.arguments import Seed, Settings, keywords


def generate(
    family: Annotated[str, typer.Argument(metavar="FAMILY", help="warehouse or search.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The game file to write.")],
    width: Annotated[int | None, typer.Option(help="Cells across, or lanes.")] = None,
    height: Annotated[int | None, typer.Option(help="Cells down.")] = None,
    rounds: Annotated[int | None, typer.Option(help="Length of the game.")] = None,
    defenders: Annotated[int | None, typer.Option(help="Units in a warehouse.")] = None,
    units: Annotated[int | None, typer.Option(help="Units, and zones, in a search game.")] = None,
    targets: Annotated[int | None, typer.Option(help="Number of targets.")] = None,
    payoffs: Annotated[str | None, typer.Option(help="near-zero-sum or general-sum.")] = None,
    seed: Seed = 0,
    settings: Settings = None,
) -> None:
    """Make a random game from a seed."""
    flags = keywords(None, width=width, height=height, rounds=rounds, targets=targets, seed=seed)
    flags |= keywords(settings, defenders=defenders, units=units, payoffs=payoffs)
    game = sg.generate(family, **flags)
    sg.save(game, output)
    print(f"Wrote {output}: {len(game.places)} places, {game.rounds} rounds.")
