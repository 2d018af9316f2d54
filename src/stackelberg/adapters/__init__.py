"""File formats and other libraries' representations of games."""
