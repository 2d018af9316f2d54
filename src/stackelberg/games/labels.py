"""Labels for programs that tell actions apart by name, where we go by position."""

from collections.abc import Sequence


def distinct(labels: Sequence[str]) -> Sequence[str]:
    """The labels as they are or, if any is empty or repeated, each after its position from 1."""
    if all(labels) and len(set(labels)) == len(labels):
        return labels
    return [f"{number} {label}".rstrip() for number, label in enumerate(labels, 1)]
