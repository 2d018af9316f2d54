"""OpenSpiel's games with these solvers, and these games with OpenSpiel's solvers.

python openspiel_interop.py [ITERATIONS]
"""

import sys

import pyspiel

import stackelberg as sg

iterations = int(sys.argv[1]) if len(sys.argv) > 1 else 1000

# Poker is zero-sum, so the best commitment is worth the same as a Nash equilibrium.
poker = pyspiel.load_game("kuhn_poker")
solvers = ["exact", "fictitious-play", "openspiel-cfr+"]
for row in sg.compare(poker, solvers, options={"iterations": iterations}):
    print(f"Kuhn poker, {row.solver}: {row.leader_value:.4f}")

# A warehouse game becomes an OpenSpiel game, and OpenSpiel's policy comes back as a strategy.
warehouse = sg.generate("warehouse", rounds=3)
cfr = pyspiel.CFRPlusSolver(pyspiel.convert_to_cached_tree(sg.to_openspiel(warehouse)))
for _ in range(iterations):
    cfr.evaluate_and_update_policy()
strategy = sg.from_openspiel_policy(warehouse, cfr.tabular_average_policy())
print(f"Warehouse, CFR+ as a commitment: {sg.evaluate(warehouse, strategy).leader_value:.4f}")
print(f"Warehouse, exact: {sg.solve(warehouse).leader_value:.4f}")
