"""Comparisons on a real Dask scheduler with two workers, all on 127.0.0.1."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from contestants import Bad, Logged, Mix, alive, commitment_game, starts, until

import stackelberg as sg

pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """Its processes run in a folder of their own, and cannot import the tests' modules."""
    home, processes = tmp_path / "cluster", []
    home.mkdir()

    def dask(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        processes.append(subprocess.Popen(command, cwd=home))

    try:
        dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        file = home / "scheduler.json"
        until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            dask("worker", address, "--nthreads", "1", "--no-nanny")
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_worker_killed_mid_run_loses_no_row(cluster, tmp_path):
    log, file = tmp_path / "log", tmp_path / "game.toml"
    sg.save(sg.load("depot", rounds=4), file)
    expected = sg.solve(file, "uniform").leader_value
    solver = Logged(str(log), gate=0)
    with ThreadPoolExecutor() as threads:
        try:
            running = threads.submit(sg.compare, file, solver, seeds=6, scheduler=cluster.address)
            until(lambda: len(starts(log)) == 2)  # each worker is in the middle of a run
            file.unlink()
            victim = cluster.workers[0]
            children = [child.pid for child in psutil.Process(victim.pid).children()]
            (lost,) = [seed for seed, pid in starts(log) if pid in children]
            victim.kill()
            until(lambda: not any(map(alive, children)))
        finally:
            Path(f"{log}.open").touch()
    rows = [(row.seed, row.status, row.leader_value) for row in running.result()]
    assert rows == [(seed, "finished", expected) for seed in range(6)]
    assert sorted(seed for seed, _ in starts(log)) == sorted([*range(6), lost])

    # A crash spares the Dask worker, and rows made on the cluster resume on this machine.
    arguments = commitment_game(), [Bad("dies"), Mix()]
    remote = sg.compare(*arguments, scheduler=cluster.address, output=tmp_path / "out")
    assert [row.status for row in remote] == ["crashed", "finished"]
    assert remote.result(remote.rows[1]).leader_value == 3.5
    assert cluster.workers[1].poll() is None
    assert not psutil.Process(cluster.workers[1].pid).children()
    assert sg.compare(*arguments, output=tmp_path / "out").rows == remote.rows


def test_losing_the_scheduler_is_an_error_that_keeps_the_finished_rows(cluster, tmp_path):
    import dask

    def progress(row, done, total):
        if done == 1:
            cluster.scheduler.kill()

    solver = Logged(str(tmp_path / "log"), gate=1)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr("stackelberg.comparison.cluster.CONNECT", 3)
        with pytest.raises(sg.SolverError, match=r"The cluster at .* failed"):
            sg.compare(
                commitment_game(),
                solver,
                seeds=2,
                scheduler=cluster.address,
                output=tmp_path / "out",
                progress=progress,
            )
    assert [row.seed for row in sg.Comparison.load(tmp_path / "out")] == [0]


def test_without_dask_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(sg.OptionError, match=r'pip install "\.\[dask\]"'):
        sg.compare("depot", "uniform", scheduler="unused")
