"""O2UCT: sample the follower's strategies, and look for a commitment that induces each."""
