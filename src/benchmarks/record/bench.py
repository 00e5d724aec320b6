# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Recording, beside `perf record --call-graph dwarf`."""

import json
import os
import statistics
from pathlib import Path

from harness import BUILD_ROOT, CLI, WORKLOADS, Command, medians, report, run, scratch

OURS: Command = [CLI, "record", "-F", 1000, "-f", "-o", "ours.syscap", "--"]
PERF: Command = ["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", 1000,
                 "--call-graph", "dwarf", "-o", "perf.data", "--"]
BUSY: Command = ["/usr/bin/python3", Path(__file__).resolve().with_name("busy.py")]
UNLIMITED = 10**9

CXX_SOURCE = """#include <iostream>
#include <regex>
int main (int, char **argv) { std::cout << std::regex_search (argv[0], std::regex ("a+")); }
"""


def info() -> dict[str, int]:
    counts: dict[str, int] = json.loads(run([CLI, "info", "ours.syscap", "--json"]).output)
    return counts


def whole_stacks() -> None:
    Path("sample.cc").write_text(CXX_SOURCE)
    programs: dict[str, Command] = {
        "xz": ["xz", "-c", Path("/usr/bin/python3").resolve()],
        "python3": [*BUSY, UNLIMITED, 3],
        "g++": ["g++", "-O2", "-c", "sample.cc"],
    }
    for name, command in programs.items():
        run([*OURS, *command], keep_output=False)
        counts = info()
        report(f"Stacks that reach the root: {name}", f"{counts['samples']:,} samples",
               100 - 100 * counts["truncated"] / counts["samples"], at_least=98, unit="%")


def short_processes() -> None:
    run(["gcc", "-O2", "-o", "shapes", WORKLOADS / "shapes.c"])
    milliseconds = int(run([*OURS, "./shapes", "true", 2000]).output)
    samples = info()["samples"]
    report("Samples of 2,000 runs of `/bin/true`", f"{samples:,} in {milliseconds:,} ms of CPU",
           100 * samples / milliseconds, at_least=80, unit="%")


def slowdown() -> None:
    def target_time(recorder: Command) -> float:
        return float(run([*recorder, *BUSY, 20, UNLIMITED]).output.split()[0])

    # The machine's speed drifts by more than the effect, so each round gives its own ratio.
    rounds = [(target_time(OURS), target_time(PERF), target_time([])) for _ in range(31)]
    ours, perf, alone = (statistics.median(column) for column in zip(*rounds))
    report("Run time of the target, to that under perf",
           f"{ours:.3f} s; perf {perf:.3f} s; alone {alone:.3f} s",
           statistics.median(row[0] / row[1] for row in rounds), at_most=1.02)


def start_and_stop() -> None:
    ours, perf = medians(15, lambda: run([*OURS, "true"]).wall, lambda: run([*PERF, "true"]).wall)
    report("Start and stop on `true`", f"{ours * 1e3:.0f} ms; perf {perf * 1e3:.0f} ms",
           perf / ours, at_least=3)


def long_run() -> None:
    def recorder_cpu(recorder: Command) -> float:
        cost = run([*recorder, *BUSY, UNLIMITED, 50])
        return cost.cpu - float(cost.output.split()[1])

    ours = recorder_cpu(OURS) + run([CLI, "report", "ours.syscap", "--view", "tree"]).cpu
    perf = recorder_cpu(PERF) + run(["perf", "report", "--stdio", "--no-inline"], False).cpu
    samples = info()["samples"]
    our_size, perf_size = Path("ours.syscap").stat().st_size, Path("perf.data").stat().st_size

    report("Size of a capture of python3",
           f"{our_size / samples:,.0f} B a sample; perf {perf_size / samples:,.0f} B",
           perf_size / our_size, at_least=15)
    report(f"CPU to record and report {samples:,} samples", f"{ours:.2f} s; perf {perf:.2f} s",
           perf / ours, at_least=10)


def many_cpus() -> None:
    def replay(n_threads: int) -> float:
        cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:n_threads]))
        Path("ours.syscap").unlink(missing_ok=True)
        return float(run(["taskset", "-c", cpus, BUILD_ROOT / "src/benchmarks/record/replay",
                          "ours.syscap"]).output)

    one, two = medians(11, lambda: replay(1), lambda: replay(2))
    report("Samples of 128 CPUs that two threads unwind and write",
           f"{two:,.0f} a second; one thread {one:,.0f}", two / one, at_least=1.7)


with scratch():
    whole_stacks()
    if os.geteuid() == 0:
        short_processes()
    slowdown()
    start_and_stop()
    long_run()
    many_cpus()
