# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Real programs, beside perf: whole stacks, the cost of unwinding, size, loss and a large graph."""

import json
import os
import shutil
from pathlib import Path

from harness import BUILD_ROOT, CLI, SOURCE_ROOT, WORKLOADS, Command, medians, report, run, scratch

HERE = Path(__file__).resolve().parent
BUSY = HERE.parent / "record/busy.py"
PERF: Command = ["perf", "record", "-q", "-N", "--no-bpf-event", "-o", "perf.data"]
N_CPUS = len(os.sched_getaffinity(0))

CXX = """#include <map>
#include <regex>
bool test (std::map<int, std::string> &m) { return std::regex_match (m[1], std::regex ("a+")); }
"""

# The app shows a profile, and is resized again and again.
APP = f"""{BUILD_ROOT}/src/sysprof/sysprof shown.syscap &
window=$(xdotool search --sync --onlyvisible --name shown.syscap)
for width in $(seq 1000 10 1300); do xdotool windowsize $window $width 800 sleep 0.1; done
kill $!; wait"""

PROGRAMS: dict[str, Command] = {
    "a parallel C++ build": ["sh", "-c", f"seq {N_CPUS} | xargs -P0 -I@ g++ -O2 -c work.cc -o @.o"],
    "python3": ["/usr/bin/python3", BUSY, 10**9, 3],
    "Node.js": ["node", "--perf-basic-prof", "--interpreted-frames-native-stack",
                WORKLOADS / "hot.js"],
    "threaded Rust": ["./words", BUSY],
    "the app": [SOURCE_ROOT / "src/tests/support/headless", "sh", "-c", APP],
}


def info(path: str) -> dict[str, int]:
    counts: dict[str, int] = json.loads(run([CLI, "info", path, "--json"]).output)
    return counts


def stacks_and_size(name: str, command: Command) -> None:
    run([CLI, "record", "-F", 1000, "-f", "-o", "ours.syscap.zst", "--", *command])
    run([*PERF, "-z", "-e", "cpu-clock", "-F", 1000, "--call-graph", "dwarf", "--", *command])
    counts = info("ours.syscap.zst")
    ours = Path("ours.syscap.zst").stat().st_size / counts["samples"]
    perf = Path("perf.data").stat().st_size / info("perf.data")["samples"]

    report(f"Stacks that reach the root: {name}", f"{counts['samples']:,} samples",
           100 - 100 * counts["truncated"] / counts["samples"],
           at_least=99.5 if name == "the app" else 98, unit="%")
    report(f"Compressed size: {name}", f"{ours:.0f} B a sample; `perf record -z` {perf:.0f} B",
           ours / perf, at_most=0.333)


def unwinding(name: str, command: Command) -> None:
    """Both read one perf.data, and unwind and name every frame, without inlined functions."""
    run([*PERF, "-m", "16M", "-e", "cpu-clock:u", "-F", 10000, "--call-graph", "dwarf", "--",
         *command])
    samples = info("perf.data")["samples"]
    ours, = medians(3, lambda: run([CLI, "export", "perf.data", "--format", "folded",
                                    "--no-inline"], False).cpu)
    perf = run(["perf", "script", "--no-inline", "-F", "comm,ip,sym"], False).cpu
    report(f"CPU to unwind a sample: {name}",
           f"{ours / samples * 1e6:.1f} µs; `perf script` {perf / samples * 1e6:.0f} µs;"
           f" {samples:,} samples", perf / ours, at_least=20)


def large_callgraph() -> None:
    """Go has frame pointers, which keeps a million of perf's samples small enough to store."""
    seconds = 1_100_000 / 25_000 / N_CPUS
    run([*PERF, "-m", "16M", "-e", "cpu-clock", "-F", 25_000, "-g", "--", "sh", "-c",
         f"GOCACHE=$PWD/go timeout {seconds} sh -c 'while go build -a std; do :; done'; true"])
    run([CLI, "symbolize", "perf.data", "-o", "large.syscap"])
    samples = info("large.syscap")["samples"]
    perf = run(["perf", "report", "--stdio", "--no-inline"], False).cpu

    for path, target in ("large.syscap", 30), ("perf.data", None):
        ours, = medians(3, lambda: run([CLI, "report", path, "--view", "tree"], False).cpu)
        report(f"Call tree of {samples:,} samples of Go's compiler, from {path}",
               f"{ours:.2f} s of CPU; `perf report` {perf:.1f} s", perf / ours, at_least=target)


def loss() -> None:
    user: Command = []
    if os.geteuid() == 0:
        user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    for file in CLI, BUILD_ROOT / "src/libsysprof/libsysprof-sp-1.so.0", BUSY:
        shutil.copy(file, ".")
    os.chmod(".", 0o1777)

    # Where `ulimit -l` is lower than these rings, they shrink and the test is only harder.
    run([*user, "env", "LD_LIBRARY_PATH=.", "HOME=.",
         "./sysprof-cli", "record", "-F", 10000, "--ring-size", "4M", "-o", "user.syscap", "--",
         "sh", "-c", f"seq {N_CPUS} | xargs -P0 -I@ /usr/bin/python3 busy.py 1000000 10"])
    counts = info("user.syscap")
    report("Samples lost at 10 kHz with every CPU busy, as an ordinary user",
           f"{counts['samples']:,} samples", counts["lost"], at_most=0, unit="")


def main() -> None:
    with scratch():
        Path("work.cc").write_text(CXX)
        run(["rustc", "-O", "-g", "-o", "words", HERE / "words.rs"])
        run([CLI, "record", "-o", "shown.syscap", "--", "/usr/bin/python3", BUSY, 10**9, 1])
        for name, command in PROGRAMS.items():
            stacks_and_size(name, command)
            unwinding(name, command)
        loss()
        large_callgraph()


if __name__ == "__main__":
    main()
