"""The plots of a comparison. A solver has the same colour and marker in each."""

import itertools
import math
from collections.abc import Callable, Sequence
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter

from stackelberg.comparison.measures import (
    SOLVED,
    Measures,
    grouped,
    over_seeds,
    proved_at,
    seconds_spent,
)
from stackelberg.comparison.rows import Row
from stackelberg.comparison.tables import printable
from stackelberg.games.jit import Floats

MAX_SIZES = 10  # points along the axis of game size
MAX_PANELS = 9  # games whose values are plotted against time
INSTANT = 1e-5  # seconds; a logarithmic axis has no 0

COLOURS = (
    *("#0b61a4", "#e8710a", "#1a9350", "#cf2e3a", "#8250c4", "#8a5a3c", "#db5aa8"),
    *("#10a5b8", "#6b7280", "#a3a011", "#14213d", "#f0b400", "#66c27c", "#7fa9f0"),
)
MARKERS = "osD^vPX<>ph"
DASHES = {"commitment": "-", "nash": "--", "learned": ":"}
STYLE: Any = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9ca3af",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.color": "#eceef1",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 5.5,
    "xtick.color": "#4b5563",
    "ytick.color": "#4b5563",
    "text.usetex": False,
    "svg.hashsalt": "stackelberg",
}


def gap_against_size(measures: Measures) -> Figure:
    """How far each solver ends from the best known value, as games grow."""
    figure, axes = _against_size(measures, lambda row: row.relative_gap, fmean)
    axes.set_yscale("symlog", linthresh=SOLVED, linscale=0.6)
    axes.set_ylim(-SOLVED / 4, max(10 * SOLVED, 1.5 * axes.dataLim.y1))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    axes.set_ylabel("Gap to the best known value, of the payoff spread")
    return figure


def time_against_size(measures: Measures) -> Figure:
    """How long each solver takes, as games grow."""

    def spent(row: Row) -> float | None:
        return None if (seconds := seconds_spent(row)) is None else max(seconds, INSTANT)

    figure, axes = _against_size(measures, spent, geometric_mean)
    if limit := measures.rows[0].time_limit:
        axes.axhline(limit, color="#9ca3af", linewidth=1, zorder=1)
        place = axes.get_yaxis_transform()
        axes.text(0.005, limit * 1.1, "time limit", transform=place, color="#6b7280", va="bottom")
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(FuncFormatter(_duration))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylim(*_decades([axes.dataLim.y0, axes.dataLim.y1 * 1.5]))
    axes.set_ylabel("Time")
    return figure


def value_against_time(measures: Measures) -> Figure:
    """The value of each solver's strategy as it runs, on games from the smallest to the largest."""
    games = sorted(measures.best, key=lambda game: measures.size.get(game, math.inf))
    picks = np.linspace(0, len(games) - 1, min(MAX_PANELS, len(games))).round().astype(int)
    across = min(3, len(picks)) if len(picks) != 4 else 2
    down = math.ceil(len(picks) / across)
    figure, styles = _figure(measures, 2.0 + 2.3 * down, below=True)
    for panel, game in enumerate(games[pick] for pick in picks):
        axes = figure.add_subplot(down, across, panel + 1)
        rows = [row for row in measures.by_game[game] if measures.values[row.run]]
        starts = [measures.values[row.run][0][0] for row in rows]
        times = _time_axis(axes, starts + [row.seconds or 0.0 for row in rows])
        best = measures.best[game]
        axes.axhline(best, color="#d1d5db", linewidth=4, zorder=1)
        for solver, runs in grouped(rows, lambda row: row.solver).items():
            end = max(INSTANT, *(row.seconds or 0.0 for row in runs))
            until = np.append(times[times < end], end)
            curves = [_value_at(measures.values[row.run], until) for row in runs]
            _band(axes, until, np.array(curves), styles[solver], [len(until) - 1])
        axes.set_title(_shortened(game, 120 // across - 2), parse_math=False, fontsize=9)
        margin = 0.01 * (measures.spread[game] or 1.0)  # so that rounding does not fill the panel
        axes.set_ylim(
            min(axes.get_ylim()[0], best - margin), max(axes.get_ylim()[1], best + margin)
        )
        axes.ticklabel_format(axis="y", useOffset=False)
        if panel % across == 0:
            axes.set_ylabel("Leader's value")
    return figure


def solved_against_time(measures: Measures) -> Figure:
    """The share of games that each solver has solved, and has proved, by each moment."""
    figure, styles = _figure(measures, 4.2)
    moments = [measures.solved_at(row) for row in measures.rows]
    moments += [seconds_spent(row) or math.inf for row in measures.rows]
    panels = {"Reached the best known value": measures.solved_at, "Proved it optimal": proved_at}
    for axes, (title, moment) in zip(
        figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.06}),
        panels.items(),
        strict=True,
    ):
        times = _time_axis(axes, moments)
        for number, (solver, rows) in enumerate(measures.by_solver.items()):
            seeds = grouped(rows, lambda row: row.seed).values()
            shares = [
                np.searchsorted(sorted(map(moment, runs)), times, "right") / len(runs)
                for runs in seeds
            ]
            if np.any(shares):  # markers are staggered, since curves often coincide
                _band(axes, times, np.array(shares), styles[solver], [-5 - 6 * number % 90])
        axes.set(title=title, ylim=(-0.02, 1.03), xlabel="Time")
        axes.yaxis.set_major_formatter(PercentFormatter(1.0))
    figure.axes[0].set_ylabel("Share of all games")
    return figure


def _against_size(
    measures: Measures,
    figure_of: Callable[[Row], float | None],
    average: Callable[[list[float]], float],
) -> tuple[Figure, Axes]:
    figure, styles = _figure(measures, 4.4, hollow=True)
    axes, position = figure.add_subplot(), _positions(measures.size)
    span = max(
        1.0, math.log10(max(position.values(), default=1) / min(position.values(), default=1))
    )
    for number, (solver, rows) in enumerate(measures.by_solver.items()):
        style, points = styles[solver], []
        nudge = 10 ** (span * 0.005 * (number - (len(styles) - 1) / 2))  # so that ties show
        sized = grouped(
            (row for row in rows if row.game in position), lambda row: position[row.game]
        )
        for size, runs in sorted(sized.items()):
            if interval := over_seeds(runs, figure_of, average):
                whole = all(row.status in ("optimal", "finished") for row in runs)
                points.append((size * nudge, *interval, whole))
        if points:
            x, mean, low, high, full = map(np.array, zip(*points, strict=True))
            axes.vlines(x, low, high, color=style["color"], linewidth=1)
            axes.plot(x, mean, **style, markerfacecolor="white")
            axes.plot(x[full], mean[full], **style | {"linestyle": ""})
    axes.set_xscale("log")
    axes.set_xlim(*_decades(list(position.values()), margin=1.15 * 10 ** (span * 0.04)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("Game size: nodes in the tree")
    return figure, axes


def _positions(sizes: dict[str, float]) -> dict[str, float]:
    """Where each game goes on the axis. Many games share a few points, by bands of size."""
    logs = {game: math.log10(min(size, 1e200)) for game, size in sizes.items()}
    if len(set(logs.values())) > MAX_SIZES:
        edges = np.linspace(min(logs.values()), max(logs.values()), MAX_SIZES + 1)[1:-1]
        sizes_in_order = np.array(list(logs.values()))
        bands = np.searchsorted(edges, sizes_in_order)
        centres = {band: float(sizes_in_order[bands == band].mean()) for band in set(bands)}
        logs = {game: centres[band] for game, band in zip(logs, bands, strict=True)}
    return {game: 10**log for game, log in logs.items()}


def _figure(
    measures: Measures, height: float, *, hollow: bool = False, below: bool = False
) -> tuple[Figure, dict[str, Any]]:
    """An empty figure with its legend, and the style of each solver."""
    looks = zip(itertools.cycle(COLOURS), itertools.cycle(MARKERS))
    styles, handles, names = dict[str, Any](), [], []
    for (solver, rows), (colour, marker) in zip(measures.by_solver.items(), looks, strict=False):
        concept = rows[0].concept
        styles[solver] = {"color": colour, "marker": marker, "linestyle": DASHES.get(concept, "-.")}
        handles.append(Line2D([], [], **styles[solver]))
        names.append(_shortened(solver if concept == "commitment" else f"{solver} ({concept})", 36))
    if hollow:
        handles.append(Line2D([], [], color="#4b5563", marker="o", ls="", markerfacecolor="white"))
        names.append("hollow: some runs timed\nout or gave no answer")
    figure = Figure(figsize=(10, max(height, 0.25 * len(names))), layout="constrained")
    place: Any = "outside lower center" if below else "outside right upper"
    columns = 4 if below else 1
    legend = figure.legend(handles, [""] * len(names), loc=place, ncols=columns, handlelength=2.8)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
    return figure, styles


def _time_axis(axes: Axes, moments: Sequence[float]) -> Floats:
    """Make the axis span the finite moments, and return times along it."""
    first, last = _decades([max(each, INSTANT) for each in moments], margin=1.0)
    last = min(last, 2 * max([first * 5, *filter(math.isfinite, moments)]))
    axes.set_xscale("log")
    axes.set_xlim(first, last)
    axes.xaxis.set_major_formatter(FuncFormatter(_duration))
    axes.xaxis.set_minor_locator(NullLocator())
    return np.geomspace(first, last, 300)


def _decades(numbers: Sequence[float], margin: float = 1.0) -> tuple[float, float]:
    """Limits of a logarithmic axis that hold the numbers and at least two ticks."""
    finite = [each for each in numbers if 0 < each < math.inf] or [1.0]
    low, high = min(finite) / margin, max(finite) * margin
    if margin > 1 and high > 100 * low:
        return low, high
    floor = math.floor(math.log10(low))
    return 10.0**floor, 10.0 ** max(floor + 1, math.ceil(math.log10(high)))


def _value_at(values: Sequence[tuple[float, float]], times: Floats) -> Floats:
    """NaN before the first strategy."""
    moments, figures = np.array(values).T
    return np.append(np.nan, figures)[np.searchsorted(moments, times, "right")]


def _band(axes: Axes, times: Floats, curves: Floats, style: Any, marked: list[int]) -> None:
    """The mean of [seeds, times] curves, and their range."""
    low, high = curves.min(axis=0), curves.max(axis=0)
    axes.fill_between(times, low, high, step="post", color=style["color"], alpha=0.15, linewidth=0)
    mean = curves.mean(axis=0)
    axes.plot(times, mean, **style | {"marker": ""}, drawstyle="steps-post")
    axes.plot(times[marked], mean[marked], **style | {"linestyle": ""})


def _duration(seconds: float, _: object) -> str:
    if seconds < 0.999e-3:
        return f"{seconds * 1e6:g} µs"
    return f"{seconds * 1e3:g} ms" if seconds < 0.999 else f"{seconds:g} s"


def _shortened(text: str, width: int) -> str:
    text = printable(text)
    return text if len(text) <= width else f"{text[: width // 3]}…{text[width // 3 + 1 - width :]}"
