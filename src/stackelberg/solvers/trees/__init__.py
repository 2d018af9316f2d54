"""Solving a game from its sequence form."""
