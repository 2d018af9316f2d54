"""OpenSpiel in both directions: its games as ours, our games as its own, and policies."""
