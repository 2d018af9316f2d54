import os
from pathlib import Path

import pytest
from hypothesis import settings

from stackelberg.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    if "STACKELBERG_CORPUS" not in os.environ:
        pytest.skip("STACKELBERG_CORPUS is not set")
    return Path(os.environ["STACKELBERG_CORPUS"])


@pytest.fixture
def command(capsys):
    """Runs the command line in this process; returns its exit status, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, *capsys.readouterr()

    return run
