"""The version of the package, recorded in every result."""

__version__ = "0.1.0"
