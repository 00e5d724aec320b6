# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""How often `compare` is right beside a noisy neighbour, and how often hyperfine is."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import harness

RUNS = 10
UNCHANGED_ROUNDS = 20
CHANGED_ROUNDS = 2

STAGES = ["deflate_text", "pack_text", "sort_suffixes", "match_words", "format_numbers"]
STAGE_SECONDS = 0.15
TURNS = 30

# It takes turns at flushing the caches and at resting, for random times.
NEIGHBOUR = """
import random, time
memory = bytearray(64 << 20)
while True:
    end = time.monotonic() + random.expovariate(5)
    while time.monotonic() < end:
        bytes(memory)
    time.sleep(random.expovariate(5))
"""


@contextlib.contextmanager
def noisy_neighbour() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) as neighbour:
        try:
            yield
        finally:
            neighbour.kill()


def stages(counts: list[int], turns: int = TURNS) -> str:
    return f"./stages text {turns} " + " ".join(map(str, counts))


def prepare() -> list[int]:
    """Makes the inputs, and returns the counts that give each stage the same time."""
    pages = sorted((harness.SOURCE_ROOT / "docs").glob("*.md"))
    Path("text").write_bytes(b"".join(page.read_bytes() for page in pages)[:150000])
    Path("lines").write_bytes(Path("text").read_bytes() * 8)
    shutil.copy(harness.BUILD_ROOT / "src/benchmarks/compare/stages", ".")
    times = harness.run(stages([400] * len(STAGES)).split()).output.split()
    return [4 * round(100 * STAGE_SECONDS / float(seconds)) for seconds in times]


def compare(old: str, new: str) -> Any:
    cost = harness.run([harness.CLI, "compare", "--runs", RUNS, "--json", old, new])
    return json.loads(cost.output)


def finds_change(result: Any) -> bool:
    """Whether anything at all is called significant."""
    changes = [entry[key] for entry in result["functions"] for key in ("self", "net", "total")]
    return any(change["significant"] for change in [result["total"], result["elapsed"], *changes])


def hyperfine_names_faster(old: str, new: str) -> str | None:
    """Its verdict is "A ran 1.05 ± 0.02 times faster". That counts if the range excludes 1."""
    output = harness.run(["hyperfine", "--style", "basic", "--warmup", 1, "--runs", RUNS,
                          "-n", "old", "-n", "new", old, new]).output
    verdict = re.search(r"(old|new)'? ran\s+([\d.]+) ± ([\d.]+) times faster", output)
    if verdict is None:
        sys.exit(f"hyperfine gave no verdict:\n{output}")
    return verdict[1] if float(verdict[2]) - float(verdict[3]) > 1.001 else None


def count_false_alarms(counts: list[int]) -> None:
    commands = ["gzip -c lines", "xz -2 -c text", "sort -f lines",
                "/usr/bin/python3 -c 'import json, re'",
                stages([count // 10 for count in counts])] * UNCHANGED_ROUNDS
    ours = theirs = 0
    for command in commands:
        ours += finds_change(compare(command, command))
        theirs += hyperfine_names_faster(command, command) is not None
    harness.report("False alarms on five unchanged programs",
                   f"{ours} of {len(commands)}; hyperfine {theirs}",
                   100 * ours / len(commands), at_most=2, unit="%")


def count_findings(what: str, counts: list[int], turns: int) -> None:
    """Each stage in turn does a quarter more work."""
    ours = theirs = n_first = 0
    for name in STAGES * CHANGED_ROUNDS:
        more = [count * 5 // 4 if stage == name else count for stage, count in zip(STAGES, counts)]
        old, new = stages(counts, turns), stages(more, turns)
        first = compare(old, new)["functions"][0]
        is_first = first["name"] == name and first["net"]["points"] > 0
        n_first += is_first
        ours += is_first and first["net"]["significant"]
        theirs += hyperfine_names_faster(old, new) == "old"
    n_trials = len(STAGES) * CHANGED_ROUNDS
    harness.report(f"A 25% rise in a fifth of the time is found and named first, {what}",
                   f"{ours} of {n_trials}, and first in `--all` in {n_first}; hyperfine {theirs}",
                   100 * ours / n_trials, at_least=90, unit="%")


def main() -> None:
    with harness.scratch(), noisy_neighbour():
        counts = prepare()
        count_findings("in a loop", counts, TURNS)
        count_findings("in phases", counts, 1)
        count_false_alarms(counts)


if __name__ == "__main__":
    main()
