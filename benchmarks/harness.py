"""What the benchmark scripts share: timing, peak memory, the corpus and Markdown tables."""

import os
import subprocess
import sys
import time
from pathlib import Path

QUICK = "--quick" in sys.argv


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
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


def table(headers, rows):
    """Print a Markdown table."""
    print("| " + " | ".join(headers) + " |\n" + "|---" * len(headers) + "|")
    for row in rows:
        cells = (f"{x:,.0f}" if isinstance(x, float) and x >= 1000 else x for x in row)
        cells = (f"{x:.3g}" if isinstance(x, float) else str(x) for x in cells)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
