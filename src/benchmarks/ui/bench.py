# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Frames and main-loop stalls of a 1440×900 profile view, drawn in software under Xvfb.

Both captures are grown from one real recording of python3 with four threads.
"""

import os
from pathlib import Path

import harness

GROW = harness.BUILD_ROOT / "src/benchmarks/load/grow-capture"
TIME_FRAMES = harness.BUILD_ROOT / "src/benchmarks/ui/time-frames"
TIME_LIVE = harness.BUILD_ROOT / "src/benchmarks/ui/time-live"
HEADLESS = harness.SOURCE_ROOT / "src/tests/support/headless"
os.environ["GSETTINGS_SCHEMA_DIR"] = str(harness.BUILD_ROOT / "src/sysprof")
ROUNDS = 3
PHASES = {
    "load": "loading",
    "flame-graph": "selecting on Flame Graph",
    "summary": "opening and selecting on Summary",
    "call-tree": "opening and selecting on Call Tree",
    "functions": "opening and selecting on Functions",
}

WORK = """
import ast, concurrent.futures, inspect, json, time, zlib
text = inspect.getsource(inspect)
def work(_):
    while time.process_time() < 2:
        zlib.compress(json.dumps(ast.dump(ast.parse(text))).encode())
list(concurrent.futures.ThreadPoolExecutor(4).map(work, range(4)))
"""


def grow(n_samples: int, manner: str) -> Path:
    path = Path(f"{n_samples}.syscap")
    path.unlink(missing_ok=True)
    harness.run([GROW, "seed.syscap", path, n_samples, manner])
    return path


def measure(manner: str, label: str) -> None:
    small, large = grow(10_000, manner), grow(10_000_000, manner)
    runs: dict[Path, list[dict[str, float]]] = {small: [], large: []}

    def time_frame(path: Path) -> float:
        lines = harness.run([HEADLESS, TIME_FRAMES, path]).output.splitlines()
        runs[path].append({name: float(value) for name, value in map(str.split, lines)})
        return runs[path][-1]["frame"]

    few, many = harness.medians(ROUNDS, lambda: time_frame(small), lambda: time_frame(large))
    harness.report(f"A frame of timeline and flame graph, 10M samples over 10,000, {label}",
                   f"{many:.1f} ms of CPU; {few:.1f} ms", many / few, at_most=2)

    for phase, work in PHASES.items():
        cpu = max(run[f"{phase}-cpu"] for run in runs[large])
        wall = max(run[f"{phase}-wall"] for run in runs[large])
        harness.report(f"Longest main-loop stall on 10M samples: {work}, {label}",
                       f"at most {cpu:.0f} ms of CPU", wall, at_most=50, unit=" ms")


def measure_live_cost(n_threads: int) -> None:
    """Compares the command's own elapsed time under the app and under sysprof-cli."""
    here = Path.cwd()
    line = f"/usr/bin/time -f %e -o {here}/elapsed xz -T{n_threads} -1 < {here}/input > /dev/null"
    Path("input").write_bytes(os.urandom(n_threads * 25_000_000))

    def elapsed(command: harness.Command) -> float:
        harness.run(command)
        return float(Path("elapsed").read_text())

    cli, app = harness.medians(
        7, lambda: elapsed([harness.CLI, "record", "-fq", "--", "sh", "-c", line]),
        lambda: elapsed([HEADLESS, TIME_LIVE, 999, 0, line]))
    harness.report(f"The live view's cost to xz with {n_threads} of {os.cpu_count()} CPUs busy",
                   f"{app:.2f} s; {cli:.2f} s under sysprof-cli", app / cli, at_most=1.02)


def measure_live_stall() -> None:
    line = "xz -T0 -1 < /dev/urandom > /dev/null"
    cpu, wall = harness.run([HEADLESS, TIME_LIVE, 50_000, 10_000_000, line]).output.split()[-2:]
    harness.report("Longest main-loop stall of the live view, up to 10M samples",
                   f"at most {cpu} ms of CPU", float(wall), at_most=50, unit=" ms")


def main() -> None:
    with harness.scratch():
        measure_live_cost(1)
        measure_live_cost(os.cpu_count() or 1)
        measure_live_stall()
        harness.run([harness.CLI, "record", "-o", "seed.syscap", "-F", 5000, "--",
                     "/usr/bin/python3", "-c", WORK])
        measure("repeat", "recorded stacks")
        measure("remix", "ever new stacks")


if __name__ == "__main__":
    main()
