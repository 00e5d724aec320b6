# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reports a perf.data of 50,000 samples with copied stacks, beside `perf report` and samply.

samply is taken from $SAMPLY or the PATH. Each tool runs with its defaults, except that perf is
spared the search for inlined functions, which would multiply its time. Ours names every frame,
inlined ones included; `samply import` leaves all naming for later.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import harness

SAMPLES = 50_000
FREQUENCY = 10_000

PYTHON = """
import json, re
while True:
    text = json.dumps([{"key": i, "values": list(range(20))} for i in range(200)])
    sorted(json.loads(text), key=lambda item: -item["key"])
    re.sub(r"[0-9]+", lambda match: match.group()[::-1], text)
"""

CXX = """
#include <map>
#include <regex>
int main() { std::map<int, std::string> m; return std::regex_match(m[1], std::regex("a+")); }
"""

# The last is what a user without privilege records, and has no kernel frames to name.
WORKLOADS = [
    ("xz", "cpu-clock", "xz -6 -c /usr/bin/python3 >/dev/null"),
    ("g++", "cpu-clock", "g++ -O2 -c work.cc -o /dev/null"),
    ("python3", "cpu-clock", "/usr/bin/python3 work.py"),
    ("python3 without the kernel", "cpu-clock:u", "/usr/bin/python3 work.py"),
]


def count_samples(path: Path) -> int:
    return int(json.loads(harness.run([harness.CLI, "info", "--json", path]).output)["samples"])


def record(event: str, command: str, path: Path) -> int:
    """Repeats the command until there are about enough samples, and says how many there are."""
    seconds = SAMPLES / FREQUENCY
    for _ in range(3):
        path.unlink(missing_ok=True)
        loop = f"timeout {seconds:.2f} sh -c 'while :; do {command}; done'; true"
        harness.run(["perf", "record", "-q", "-N", "--no-bpf-event", "-e", event,
                     "-F", FREQUENCY, "-m", "4M", "--call-graph", "dwarf", "-o", path,
                     "--", "sh", "-c", loop])
        samples = count_samples(path)
        if abs(samples - SAMPLES) < SAMPLES / 20:
            break
        seconds *= SAMPLES / samples
    return samples


def compare(name: str, path: Path, samples: int, samply: str) -> None:
    ours, perf, other = harness.medians(
        7,
        lambda: harness.run([harness.CLI, "report", path], keep_output=False).wall,
        lambda: harness.run(["perf", "report", "-i", path, "--stdio", "--no-inline"],
                            keep_output=False).wall,
        lambda: harness.run([samply, "import", "-s", "-o", "out.json", path]).wall,
    )
    what = f"Time to report a DWARF perf.data of {name}, {samples:,} samples"
    harness.report(what, f"{ours:.2f} s; `perf report` {perf:.2f} s", perf / ours, at_least=10)
    harness.report(what, f"{ours:.2f} s; `samply import` {other:.2f} s", other / ours, at_least=3)


def main() -> None:
    samply = os.environ.get("SAMPLY") or shutil.which("samply")
    if samply is None:
        sys.exit("samply is not installed: get it from conda-forge, or set $SAMPLY to its path")

    with harness.scratch():
        Path("work.py").write_text(PYTHON)
        Path("work.cc").write_text(CXX)
        for name, event, command in WORKLOADS:
            path = Path("perf.data")
            compare(name, path, record(event, command, path), samply)


if __name__ == "__main__":
    main()
