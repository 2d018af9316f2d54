"""Each feature on generated input, and on input ten times as large."""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
from harness import QUICK, process, seconds, table

import stackelberg as sg


def features(folder, scale):
    """What to time, by name. The work that each needs grows in step with `scale`."""
    rng, jobs = np.random.default_rng(0), {}

    def files(game, *suffixes):
        for suffix in suffixes:
            path = folder / f"game{suffix}"
            jobs[f"save `{suffix}`"] = lambda path=path: sg.save(game, path)
            jobs[f"load `{suffix}`"] = lambda path=path: sg.load(path)

    size = {"width": 30, "height": 30 * scale}
    jobs["generate a warehouse, 900 places"] = lambda: sg.generate("warehouse", **size)
    files(sg.generate("warehouse", **size), ".toml")
    numbered = nx.convert_node_labels_to_integers(nx.grid_2d_graph(*size.values()))
    files(
        sg.warehouse_game(numbered, rounds=5, defenders=[0], attacker=9, targets={5: (-1, 1)}),
        ".ggame",
    )
    files(sg.generate("grid", **size), ".grid")
    own, other = rng.random((2, 100, 100 * scale))
    matrix = sg.MatrixGame(own, other)
    files(matrix, ".nfg", ".efg")
    for solver in ("exact", "fictitious-play", "uniform"):
        jobs[f"`{solver}`, 100x100 matrix"] = lambda solver=solver: sg.solve(matrix, solver)
    star = sg.warehouse_game(
        nx.star_graph(int(100 * scale**0.5)),
        rounds=1,
        defenders=[0],
        attacker=0,
        targets={1: (-1, 1)},
    )
    jobs["compile a tree, 10,000 nodes"] = lambda: sg.to_tree(star.replace())

    graph = nx.relabel_nodes(nx.grid_2d_graph(20, 20 * scale), "r{0[0]}c{0[1]}".format)
    links, targets = folder / "links.csv", folder / "targets.csv"
    links.write_text("from,to\n" + "".join(f"{a},{b}\n" for a, b in graph.edges))
    targets.write_text(
        "node,value,duration\n" + "".join(f"r{k}c{2 * k},{k},8\n" for k in range(1, 7))
    )
    site = sg.load_site(links, targets=targets, rounds=20)
    plan, saved = sg.solve(site), folder / "plan.json"
    jobs |= {
        "read a site, 400 places": lambda: sg.load_site(links, targets=targets, rounds=20),
        "export it to OpenSpiel": lambda: sg.to_openspiel(site.replace()),
        "`exact` on it": lambda: sg.solve(site),
        "`o2uct` on it, 5 play-outs": lambda: sg.solve(site, "o2uct", iterations=5),
        "`uniform` on it": lambda: sg.solve(site, "uniform"),
        "evaluate the plan": lambda: sg.evaluate(site, plan.strategy),
        "save the plan": lambda: plan.save(saved),
        "load the plan": lambda: sg.Result.load(saved),
        "draw and save 100 routes": lambda: sg.draw_routes(plan, 100 * scale).save(
            folder / "r.csv"
        ),
        "report": lambda: sg.report(plan).save(folder / "report.html"),
    }
    game = folder / "site.toml"
    for command in (
        ["new", links, "--targets", targets, "--rounds", 20, "-o", game],
        ["solve", game, "-o", saved],
        ["evaluate", saved],
        ["patrols", saved, "--count", 7, "-o", folder / "week.csv"],
        ["report", saved, "-o", folder / "report.html"],
    ):
        jobs[f"`stackelberg {command[0]}`"] = lambda c=command: process("-m", "stackelberg", *c)
    return jobs


def timings(scale):
    with tempfile.TemporaryDirectory() as folder:
        return {name: seconds(job, 2) for name, job in features(Path(folder), scale).items()}


def run() -> None:
    small, large = timings(1), timings(2 if QUICK else 10)
    rows = (
        (name, 1000 * small[name], 1000 * large[name], large[name] / small[name]) for name in small
    )
    table(["Task", "ms", "At ten times the size, ms", "Ratio"], rows)


if __name__ == "__main__":
    run()
