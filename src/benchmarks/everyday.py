# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Everyday programs, and the recording of them as root and as an ordinary user."""

import os
import re
import shutil
from pathlib import Path

import harness

ROOT: list[str] = []
NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
DENIED = [*NOBODY, "./deny", "perf_event_open"]

# Each prints the nanoseconds that it took, so that the recorder's start and end do not count.
TIMED = 'start=$(date +%s%N); ({}) > /dev/null && echo $(($(date +%s%N) - start))'

PYTHON = """
import json, re
words = [str(i * 7919) for i in range(40000)]
for _ in range(40):
    re.findall(r"1\\d+2", " ".join(sorted(json.loads(json.dumps(words)))))
"""
REDIS = """
./redis-server --port 0 --unixsocket socket --save '' &
until redis-cli -s socket ping 2> /dev/null; do sleep 0.01; done
redis-benchmark -s socket -q -n 100000 -t set,get
redis-cli -s socket shutdown; wait
"""
PROGRAMS = {
    "xz": "xz -c -1 input",
    "python3": "python3 program.py",
    "make -j2": "make -B -j2",
    "redis under load": "sh redis.sh",
}


def prepare(folder: Path) -> None:
    """Puts the programs, and a recorder that `nobody` can run, into the folder."""
    folder.chmod(0o777)
    built = harness.BUILD_ROOT / "src"
    for path in (harness.CLI, built / "sysprof-tracer/sysprof-tracer",
                 built / "libsysprof/libsysprof-sp-1.so.0"):
        shutil.copy(path, folder)
    os.environ.update(HOME=str(folder), LD_LIBRARY_PATH=str(folder), PATH="/usr/bin:/bin")

    for name in ("deny", "spender"):
        harness.run(["gcc", "-O2", "-D_GNU_SOURCE", "-o", name, harness.WORKLOADS / f"{name}.c"])
    Path("input").write_bytes(Path("/usr/bin/python3").read_bytes() * 2)
    Path("program.py").write_text(PYTHON)
    # This one program is also the server, whose own package would start a service.
    Path("redis-server").symlink_to(shutil.which("redis-check-rdb") or "redis-check-rdb")
    Path("redis.sh").write_text(REDIS)

    sources = [Path(shutil.copy(path, folder)) for path in harness.WORKLOADS.glob("*.[ch]")
               if not re.search("<(glib|sysprof-capture).h>", path.read_text())]
    objects = " ".join(path.with_suffix(".o").name for path in sources if path.suffix == ".c")
    Path("Makefile").write_text(f"CFLAGS = -O2 -g -w -D_GNU_SOURCE\nall: {objects}\n")


def record(prefix: list[str], command: str, *flags: str) -> harness.Cost:
    Path("capture.syscap").unlink(missing_ok=True)
    return harness.run([*prefix, "./sysprof-cli", "record", *flags, "--", "sh", "-c", command])


def time_recorded(prefix: list[str], command: str, *flags: str) -> float:
    return float(record(prefix, TIMED.format(command), *flags).output)
