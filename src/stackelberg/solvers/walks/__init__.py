"""Best responses and strategy generation on graph games, by search and never by a tree."""
