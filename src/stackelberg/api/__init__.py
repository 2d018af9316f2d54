"""The front door, which joins games, solvers and adapters."""
