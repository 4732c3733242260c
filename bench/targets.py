"""Reruns the project's speed targets, and prints each beside its peers, its bar and its goal.

    python bench/targets.py PROGRAMS FOLDER [host|cuda ...]

PROGRAMS holds the compiled benchmarks. FOLDER gets each back end's figures, and the chart of all
the figures in it. `scripts/bench targets` builds the programs and runs this.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import chart
import figures
from bars import COMMANDS, MEMORY, MS, SHARE, TARGETS, US, Target

SKIPPED = 77


def run(programs: Path, command: str, backend: str, record: Path) -> int:
    """Runs a benchmark with its own table sent to stderr, and returns its exit status."""
    name, *arguments = command.split()
    program = [programs / name]
    if name.endswith(".py"):
        program = [sys.executable, Path(__file__).with_name(name)]
    print(f"==> {name} {backend} {' '.join(arguments)}", file=sys.stderr, flush=True)
    environment = os.environ | {"MPS_BENCH_RECORD": str(record), "OPENBLAS_NUM_THREADS": "1"}
    call = [*program, backend, *arguments]
    return subprocess.run(call, env=environment, stdout=sys.stderr, check=False).returncode


def describe(target: Target, measured: figures.Figures) -> str:
    value = target.value(measured)
    bar, goal = (target.unit.show(each) if each else "" for each in (target.bar, target.goal))
    if value is None:
        return f"| {target.label} | | | | {bar} | {goal} | not run |"
    time, verdict = measured["time"], target.verdict(value)
    if target.unit is MEMORY:
        return f"| {target.label} | | | | {bar} | {goal} | {target.unit.show(value)}, {verdict} |"
    floor = measured.get("floor", 0)
    cells = (
        target.label,
        figures.show(time),
        f"{floor / time:.0%}" if floor >= figures.LEAST_FLOOR else "",
        ", ".join(f"{peer / time:.3g}x {name}" for name, peer in target.peers(measured)),
        bar,
        goal,
        verdict if target.unit in (US, MS, SHARE) else f"{target.unit.show(value)}, {verdict}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("backends", nargs="*", default=["cuda", "host"])
    parser.add_argument("--again", action="store_true", help="show the folder's figures, unrun")
    options = parser.parse_intermixed_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    records = {backend: options.folder / f"{backend}.tsv" for backend in TARGETS}

    failed = []
    for backend in [] if options.again else options.backends:
        if run(options.programs, "floor", backend, Path(os.devnull)) == SKIPPED:
            continue
        records[backend].write_text("")
        failed += [
            command
            for command in COMMANDS[backend]
            if run(options.programs, command, backend, records[backend])
        ]

    measured = {backend: figures.read(path) for backend, path in records.items() if path.exists()}
    for backend, cases in measured.items():
        print(f"\n| {backend} | Time | Of floor | Speed-up | Bar | Goal | Result |")
        print("|---" * 7 + "|")
        for target in TARGETS[backend]:
            print(describe(target, cases.get(target.case, {})))
    chart.draw(measured, options.folder / "speed.svg")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
