"""O2UCT against the exact solvers, as a warehouse game gets more rounds.

python growing_rounds.py [MOST_ROUNDS] [SECONDS]
"""

import sys

import stackelberg as sg

most_rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 8
seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 2.0

warehouse = sg.generate("warehouse", width=4, height=4, seed=0)
comparison = sg.compare(
    warehouse,
    ["exact", "milp", "sefce", "o2uct"],
    settings={"rounds": range(3, most_rounds + 1)},
    seeds=2,
    time_limit=seconds,
    jobs=2,
    output="growing-rounds",  # run the script again, and it resumes
)
print(comparison)
print("\nThe plots are in growing-rounds/report.html")
