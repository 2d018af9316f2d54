"""Defenders that learn from repeated play, and the attackers that they learn against."""
