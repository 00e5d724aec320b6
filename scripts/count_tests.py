# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Counts the test cases in Meson's JSON log, and fails if any did."""

import json
import os
import sys
from collections import Counter

LAST_LINES = 8


def count(test: dict[str, str], strict: bool) -> Counter[str]:
    """Reads the TAP output of one test program."""
    counts: Counter[str] = Counter()
    for line in test.get("stdout", "").splitlines():
        if line.startswith("not ok "):
            counts["failed"] += 1
        elif line.startswith("ok ") and "# SKIP" in line:
            excused = not strict or "no hardware" in line
            counts["skipped" if excused else "failed"] += 1
            print(f"{test['name']}: {line}")
        elif line.startswith("ok "):
            counts["passed"] += 1

    # A program can crash, hang or leak outside any case.
    if not counts["failed"] and (test["result"] not in ("OK", "SKIP") or not counts):
        counts["failed"] = 1

    # Meson shows only the standard error, which does not say which case failed, or what it saw.
    if counts["failed"]:
        for line in test.get("stdout", "").splitlines()[-LAST_LINES:]:
            print(f"FAILED {test['name']}: {line[:200]}")
    return counts


def main() -> int:
    totals: Counter[str] = Counter()
    with open(sys.argv[1], encoding="utf-8") as log:
        for line in log:
            totals += count(json.loads(line), strict=bool(os.environ.get("CI")))

    skipped = f", {totals['skipped']} skipped" if totals["skipped"] else ""
    print(f"{totals['passed']} passed, {totals['failed']} failed{skipped}")
    return 1 if totals["failed"] or not totals["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
