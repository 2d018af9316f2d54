"""What the benchmark scripts share: timing, peak memory, the corpus and Markdown tables."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

# A child's peak memory starts from its parent's, so a small process stands between.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("", time.perf_counter() - start, peak, sep=chr(0))
"""
QUICK = "--quick" in sys.argv
IMAGES = Path(__file__).parent.parent / "docs" / "images"


def corpus():
    """The folder of public games, named by STACKELBERG_CORPUS."""
    if "STACKELBERG_CORPUS" not in os.environ:
        sys.exit("Set STACKELBERG_CORPUS to the folder of benchmark games.")
    return Path(os.environ["STACKELBERG_CORPUS"])


def seconds(function, repeat=3):
    """The least time that a call takes, out of `repeat`."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*arguments):
    """Run Python with these arguments; return its seconds, peak megabytes and output."""
    command = [sys.executable, "-c", METER, sys.executable, *map(str, arguments)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    output, took, kilobytes = printed.rsplit("\0", 2)
    return float(took), float(kilobytes) / 1024, output


def table(headers, rows):
    """Print a Markdown table."""
    print("| " + " | ".join(headers) + " |\n" + "|---" * len(headers) + "|")
    for row in rows:
        cells = (f"{x:,.0f}" if isinstance(x, float) and x >= 1000 else x for x in row)
        cells = (f"{x:.3g}" if isinstance(x, float) else str(x) for x in cells)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


def until_gap(game, gap, **keywords):
    """Solve by `exact`, but stop as soon as the proved gap is this small."""
    import stackelberg as sg
    from stackelberg.solvers.clock import Stopped

    def watch(point):
        if None not in (point.value, point.bound) and point.bound - point.value <= gap:
            raise Stopped

    return sg.solve(game, progress=watch if gap else None, **keywords)


def peak_megabytes():
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
