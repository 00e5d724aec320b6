# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the default recording of an ordinary user costs, and how close its shares are to root's."""

import collections
import functools
import math
import os
import statistics
import sys

import harness
from everyday import DENIED, NOBODY, PROGRAMS, ROOT, TIMED, prepare, record, time_recorded

ROUNDS = 11
# At 250 samples a second, this leaves a share of one half with a standard error of 0.6 points.
SHARE_SECONDS = 30
WORST_CASES = {
    "5,000 forks": "./spender forks 5000",
    "1,000 runs of `/bin/true`": "for i in $(seq 1000); do /bin/true; done",
}


def time_bare(command: str) -> float:
    return float(harness.run([*DENIED, "sh", "-c", TIMED.format(command)]).output)


def report_slowdown(name: str, command: str, at_most: float | None) -> None:
    measures = [functools.partial(time_bare, command),
                functools.partial(time_recorded, DENIED, command),
                functools.partial(time_recorded, NOBODY, command)]
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    bare = statistics.median(times[0] for times in rounds) / 1e9

    for column, mode in ((1, "without perf_event"), (2, "with perf_event")):
        harness.report(f"Run time of {name}, {mode}", f"{bare:.2f} s alone",
                       statistics.median(times[column] / times[0] for times in rounds),
                       at_most=at_most if column == 1 else None)


def measure_shares(prefix: list[str], command: str, n_runs: int) -> dict[str, float]:
    """The share of each process and of each function with its callees, outside the kernel."""
    record(prefix, f"for i in $(seq {n_runs}); do {command}; done")
    folded = harness.run([harness.CLI, "export", "capture.syscap", "--format", "folded"]).output
    weights: collections.Counter[str] = collections.Counter()
    total = 0
    for line in folded.splitlines():
        stack, _, weight = line.rpartition(" ")
        total += int(weight)
        for frame in set(stack.split(";")):
            if not frame.endswith("_[k]") and frame not in ("[kernel]", "[not sampled]"):
                weights[frame] += int(weight)
    return {frame: 100 * weight / total for frame, weight in weights.items()}


def report_gap(title: str, ours: dict[str, float], roots: dict[str, float],
               at_most: float | None) -> None:
    gaps = {frame: abs(ours.get(frame, 0) - roots.get(frame, 0)) for frame in {*ours, *roots}}
    worst = max(gaps, key=lambda frame: gaps[frame])
    harness.report(title, f"`{worst}`: {ours.get(worst, 0):.1f}%, root {roots.get(worst, 0):.1f}%",
                   gaps[worst], at_most=at_most, unit=" points")


def report_shares(name: str, command: str) -> None:
    """Root's second recording shows how far apart two runs are with the same sampler."""
    n_runs = math.ceil(SHARE_SECONDS * 1e9 / time_bare(command))
    roots, ours, again = (measure_shares(prefix, command, n_runs)
                          for prefix in (ROOT, DENIED, ROOT))
    report_gap(f"Largest gap to root's shares, {name}", ours, roots, 3)
    report_gap(f"Largest gap between two of root's recordings, {name}", again, roots, None)


def main() -> None:
    if os.geteuid() != 0:
        sys.exit("This benchmark compares with root's recording, so run it as root.")

    with harness.scratch() as folder:
        prepare(folder)
        for name, command in PROGRAMS.items():
            report_slowdown(name, command, 1.03)
        for name, command in WORST_CASES.items():
            report_slowdown(name, command, None)
        for name, command in PROGRAMS.items():
            report_shares(name, command)


if __name__ == "__main__":
    main()
