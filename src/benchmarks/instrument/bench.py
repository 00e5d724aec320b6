# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Traced calls beside uftrace, allocations beside heaptrack, and marks beside GNOME Sysprof."""

import json
import os
import re
import shutil
from pathlib import Path
from statistics import median

from harness import (BUILD_ROOT, CLI, SOURCE_ROOT, WORKLOADS, Command, Cost, medians, report, run,
                     scratch)

HERE = BUILD_ROOT / "src/benchmarks/instrument"
RECORD: Command = [CLI, "record", "-o", "ours.syscap"]
CALLS = 10_000_000
ALLOCATIONS = 3_000_000
MANY = 100_000_000
MARKS = 3_000_000
ROUNDS = 5


def fresh(command: Command) -> Command:
    """Removes the last round's output, so that freeing it is not measured."""
    for name in ("ours.syscap", "theirs.syscap"):
        if command[0] == CLI or name != "ours.syscap":
            Path(name).unlink(missing_ok=True)
    shutil.rmtree("uftrace.data", ignore_errors=True)
    return command


def race(ours: Command, record: Command, read: Command) -> tuple[Cost, Cost]:
    """The median costs from start to first report. Our `record` prints one, and a peer needs two
    commands. The memory is that of the largest process."""
    def run_peer() -> Cost:
        first, second = run(fresh(record)), run(read)
        return Cost(first.wall + second.wall, first.cpu + second.cpu,
                    max(first.rss_mib, second.rss_mib), "")

    def take_median(costs: tuple[Cost, ...]) -> Cost:
        return Cost(median(cost.wall for cost in costs), median(cost.cpu for cost in costs),
                    median(cost.rss_mib for cost in costs), "")

    our_costs, their_costs = zip(*((run(fresh(ours)), run_peer()) for _ in range(ROUNDS)))
    return take_median(our_costs), take_median(their_costs)


def report_memory(what: str, peer: str, ours: Cost, theirs: Cost) -> None:
    report(f"{what}, to {peer}'s", f"{ours.rss_mib:.0f} MiB; {peer} {theirs.rss_mib:.0f} MiB",
           ours.rss_mib / theirs.rss_mib)


def many(what: str, record: Command, metrics: list[str]) -> None:
    """Reports on a hundred million events, and selects ranges of them."""
    recorded = run(fresh(record))
    read = run([CLI, "report", "ours.syscap", "--metric", metrics[0]])
    report(f"Peak memory with 100 million {what}",
           f"record {recorded.rss_mib:.0f} MiB in {recorded.wall:.1f} s; "
           f"report {read.rss_mib:.0f} MiB in {read.wall:.1f} s",
           max(recorded.rss_mib, read.rss_mib), at_most=256, unit=" MiB")

    lines = run([HERE / "time-ranges", "ours.syscap", *metrics]).output.splitlines()
    seconds = {name: float(value) for name, value in map(str.split, lines)}
    for name in *metrics, "drawing":
        report(f"Slowest range of them: {name}", f"loading takes {seconds['load']:.1f} s",
               seconds[name] * 1000, at_most=200, unit=" ms")
    if "history" in seconds:
        report("The whole history of their heap", "", seconds["history"], unit=" s")


def calls() -> None:
    run(["g++", "-O2", "-finstrument-functions", "-o", "traced", WORKLOADS / "traced.cc"])
    record: Command = [*RECORD, "--trace-functions", "--", "./traced", "ticks"]
    ours, theirs = race([*record, CALLS], ["uftrace", "record", "./traced", "ticks", CALLS],
                        ["uftrace", "report"])
    report("Wall time of a traced call up to the first report, to uftrace's",
           f"{ours.wall * 1e9 / CALLS:.0f} ns; uftrace {theirs.wall * 1e9 / CALLS:.0f} ns",
           ours.wall / theirs.wall, at_most=0.5)
    report_memory("Peak memory for that", "uftrace", ours, theirs)

    our_size = Path("ours.syscap").stat().st_size / CALLS
    their_size = sum(path.stat().st_size for path in Path("uftrace.data").iterdir()) / CALLS
    report("Bytes of a traced call, to uftrace's", f"{our_size:.1f} B; uftrace {their_size:.1f} B",
           our_size / their_size, at_most=0.25)
    many("calls", [*record, MANY], ["trace"])


def allocations() -> None:
    run(["g++", "-O2", "-w", "-o", "allocs", WORKLOADS / "allocs.cc"])
    record: Command = [*RECORD, "--memprof", "--", "./allocs", "churn"]
    ours, theirs = race([*record, ALLOCATIONS],
                        ["heaptrack", "-o", "heaptrack", "./allocs", "churn", ALLOCATIONS],
                        ["sh", "-c", "exec heaptrack_print heaptrack.*"])
    report("Total CPU of a malloc and free up to the first report, to heaptrack's",
           f"{ours.cpu * 1e9 / ALLOCATIONS:.0f} ns; "
           f"heaptrack {theirs.cpu * 1e9 / ALLOCATIONS:.0f} ns", ours.cpu / theirs.cpu, at_most=0.5)
    report_memory("Peak memory for that", "heaptrack", ours, theirs)
    many("allocations", [*record, MANY], ["allocated", "temporary", "peak"])


def time_of_mark(command: Command) -> float:
    return float(re.findall(r"ns-per-mark (\S+)", run(fresh(command)).output)[0])


def count_marks(path: str) -> int:
    return int(json.loads(run([CLI, "info", path, "--json"]).output)["marks"])


def marks() -> None:
    ours, theirs = medians(5, lambda: time_of_mark([HERE / "bench-marks", 10 * MARKS]),
                           lambda: time_of_mark([HERE / "bench-peer-marks", 10 * MARKS]))
    report("A mark that nobody records, to Sysprof's", f"{ours:.1f} ns; Sysprof {theirs:.1f} ns",
           ours / theirs, at_most=0.2)

    if os.geteuid() != 0:
        return

    peer: Command = [SOURCE_ROOT / "scripts/upstream-record", "theirs.syscap", "--no-perf", "--"]
    ours, theirs = medians(5, lambda: time_of_mark([*RECORD, "--", HERE / "bench-marks", MARKS]),
                           lambda: time_of_mark([*peer, HERE / "bench-peer-marks", MARKS]))
    our_loss, their_loss = (1 - count_marks(f"{who}.syscap") / MARKS for who in ("ours", "theirs"))
    report("A recorded mark, to Sysprof's",
           f"{ours:.0f} ns, {our_loss:.0%} dropped; Sysprof {theirs:.0f} ns, {their_loss:.0%}",
           ours / theirs, at_most=1)


with scratch():
    calls()
    allocations()
    marks()
