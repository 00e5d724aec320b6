# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the default recording of Python, Node.js and Java costs, and how good its stacks are."""

import os
import re
import statistics
import sys
from pathlib import Path

import harness
from everyday import DENIED, NOBODY, ROOT, TIMED, prepare, time_recorded

ROUNDS = 15
USERS = {"as root": ROOT, "with perf_event": NOBODY, "without perf_event": DENIED}

# Each counts words in a hash table, and recurses.
SOURCES = {
    "words.py": """
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
def count():
    counts = {}
    for i in range(50000): counts[f"w{i % 5000}"] = counts.get(f"w{i % 5000}", 0) + 1
    return sorted(counts, key=lambda word: counts[word])
for _ in range(100): count(); fib(24)
""",
    "words.js": """
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function count() {
  const counts = new Map();
  for (let i = 0; i < 50000; i++) counts.set(`w${i % 5000}`, (counts.get(`w${i % 5000}`) || 0) + 1);
  return [...counts.keys()].sort((a, b) => counts.get(a) - counts.get(b));
}
for (let i = 0; i < 200; i++) { count(); fib(28); }
""",
    "Words.java": """
import java.util.*;
public class Words {
  static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
  static int count() {
    Map<String, Integer> counts = new HashMap<>();
    for (int i = 0; i < 50000; i++) counts.merge("w" + i % 5000, 1, Integer::sum);
    return counts.keySet().stream().sorted(Comparator.comparing(counts::get)).toList().size();
  }
  public static void main(String[] arguments) {
    long sum = 0;
    for (int i = 0; i < 500; i++) sum += count() + fib(29);
    System.out.println(sum);
  }
}
""",
}
PROGRAMS = {
    "Python": ("python3 words.py", 1.05),
    "Node.js": ("node words.js", 1.03),
    "Java": ("java -XX:-UsePerfData Words", 1.03),
}


def measure_good_share(program: str) -> float:
    """The percentage of the program's stacks that are whole, and have a name for each frame of its
    language.
    """
    folded = harness.run([harness.CLI, "export", "capture.syscap", "--format", "folded"]).output
    good = total = 0
    for line in folded.splitlines():
        stack, _, weight = line.rpartition(" ")
        if stack.startswith(program) and not re.fullmatch(r"[^;]*;\[(not sampled|kernel)]", stack):
            total += int(weight)
            if not re.search(r"\[(truncated|unknown|jit)]|_PyEval_EvalFrameDefault", stack):
                good += int(weight)
    return 100 * good / total


def report(name: str, command: str, at_most: float) -> None:
    bare: list[float] = []
    ratios: dict[str, list[float]] = {user: [] for user in USERS}
    shares: dict[str, list[float]] = {user: [] for user in USERS}

    for _ in range(ROUNDS):
        bare.append(float(harness.run([*NOBODY, "sh", "-c", TIMED.format(command)]).output))
        for user, prefix in USERS.items():
            ratios[user].append(time_recorded(prefix, command) / bare[-1])
            shares[user].append(measure_good_share(command.split()[0]))

    for user in USERS:
        harness.report(f"Run time of {name}, {user}",
                       f"{statistics.median(bare) / 1e9:.2f} s alone",
                       statistics.median(ratios[user]), at_most=at_most)
        harness.report(f"Whole and named stacks of {name}, {user}", "",
                       statistics.median(shares[user]), at_least=99, unit="%")


def main() -> None:
    if os.geteuid() != 0:
        sys.exit("This benchmark also records as root, so run it as root.")

    with harness.scratch() as folder:
        prepare(folder)
        for path, text in SOURCES.items():
            Path(path).write_text(text)
        harness.run(["javac", "Words.java"])
        for name, (command, at_most) in PROGRAMS.items():
            report(name, command, at_most)


if __name__ == "__main__":
    main()
