"""Lists the recorded cases that are furthest from their floor and from their best peer.

MPS_BENCH_RECORD=all.tsv scripts/bench && python bench/rank.py all.tsv
"""

import sys
from pathlib import Path

import figures

ROWS = 15


def main(path: str) -> None:
    cases = figures.read(Path(path)).items()
    rankings = {
        "Lowest shares of the floor": [
            (each["floor"] / each["time"], case)
            for case, each in cases
            if each.get("floor", 0) >= figures.LEAST_FLOOR
        ],
        "Lowest speed-ups over the best peer": [
            (peer[1] / each["time"], f"{case} ({peer[0]})")
            for case, each in cases
            if (peer := figures.best_peer(each))
        ],
    }
    for title, rows in rankings.items():
        print(f"{title}, of {len(rows)}")
        for score, case in sorted(rows)[:ROWS]:
            print(f"{score:7.2f}  {case}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
