"""Time `expert` beside its peers on the same work, check that the answers agree, and print a Markdown table.

    python -m tests.benchmarks [WORKLOAD ...] [--seed N]

The ratio is the peer's figure over ours, so more is better. Exits 1 where a ratio is below its target.
"""

import argparse
import importlib
import sys
from concurrent.futures import ProcessPoolExecutor

WORKLOADS = (
    "policy", "decisions", "diagnosis", "formulas", "shipped", "general", "closure", "orders", "seating", "shapes",
    "events", "footprint", "table", "streaming", "networks", "fuzzy", "interactive", "web",
)  # fmt: skip


def measure(name: str, seed: int) -> list:
    return list(importlib.import_module(f"tests.benchmarks.{name}").measure(seed))


def figure(amount: float, unit: str) -> str:
    if unit == "s":
        unit, amount = (
            ("s", amount) if amount >= 1 else ("ms", amount * 1e3) if amount >= 1e-4 else ("µs", amount * 1e6)
        )
    return f"{float(f'{amount:.3g}'):g} {unit}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    short = False
    print("| Work | Peer | expert | Ratio | Target |\n|---|--:|--:|--:|--:|")
    for name in options.workloads or WORKLOADS:
        with ProcessPoolExecutor(1) as fresh:  # so that no workload runs on the heap that another has left
            rows = fresh.submit(measure, name, options.seed).result()
        for row in rows:
            ratio = row.peer / row.ours
            short |= ratio < row.target
            cells = row.name, figure(row.peer, row.unit), figure(row.ours, row.unit), figure(ratio, "").strip()
            print(
                f"| {' | '.join(cells)} | {f'{row.target:.2g}' if 0 < row.target < 10 else row.target or ''} |",
                flush=True,
            )
    return int(short)


sys.exit(main())
