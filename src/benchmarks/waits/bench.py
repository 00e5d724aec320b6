# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the waits of a default recording cost its target, and how the critical path scales."""

import json
import os
import shutil
import statistics
import sys

import harness
from everyday import DENIED, NOBODY, PROGRAMS, ROOT, prepare, time_recorded

HERE = harness.BUILD_ROOT / "src/benchmarks/waits"
ROUNDS = 15
MILLION = 1_000_000
USERS = {"root": ROOT, "a user with perf_event": NOBODY, "a user without": DENIED}


def report_slowdown(name: str, command: str, at_most: float | None) -> None:
    for user, prefix in USERS.items():
        rounds = [(time_recorded(prefix, command, "--no-waits"), time_recorded(prefix, command))
                  for _ in range(ROUNDS)]
        base = statistics.median(without for without, _ in rounds) / 1e9
        harness.report(f"Run time of {name}, as {user}", f"{base:.2f} s with `--no-waits`",
                       statistics.median(ours / without for without, ours in rounds),
                       at_most=at_most)


def trace_path(n_waits: int) -> harness.Cost:
    harness.run([HERE / "many-waits", "many.syscap", n_waits])
    command = [str(harness.CLI), "report", "many.syscap", "--metric", "critical-path", "--json"]
    cost = sorted((harness.run(command) for _ in range(3)), key=lambda run: run.cpu)[1]
    report = json.loads(cost.output)
    running = sum(row["self"] for row in report["functions"] if row["name"] == "[not sampled]")
    if running < 0.99 * report["total"]:
        sys.exit(f"the path of {n_waits} waits does not follow the lock from thread to thread")
    return cost


def main() -> None:
    if os.geteuid() != 0:
        sys.exit("This benchmark records as root too, so run it as root.")

    with harness.scratch() as folder:
        prepare(folder)
        shutil.copy(HERE / "ping-pong", folder)
        for name in "redis under load", "make -j2":
            report_slowdown(name, PROGRAMS[name], 1.05)
        # Across two CPUs, most of its time would go to waking the idle one.
        report_slowdown("a pipe ping-pong on one CPU", "taskset -c 0 ./ping-pong", None)

        small, large = trace_path(MILLION), trace_path(10 * MILLION)
        harness.report("Critical path of 10M waits over 1M",
                       f"{large.cpu:.2f} s of CPU and {large.rss_mib:.0f} MiB; "
                       f"{small.cpu:.2f} s and {small.rss_mib:.0f} MiB",
                       large.cpu / small.cpu, at_most=12)


if __name__ == "__main__":
    main()
