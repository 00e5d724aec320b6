# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""make_seeds.py CLI: makes a folder of first inputs for each target, from real programs."""

import gzip
import random
import struct
import subprocess
import sys
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
KINDS = ["names", "calls", "heap", "marks", "waits", "rows", "__symbols__", "causes", "memory"]
CLI = sys.argv[1]


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


def save(target, name, data):
    Path(target).mkdir(exist_ok=True)
    Path(target, name).write_bytes(data)


def frames(capture):
    at = 256
    while at < len(capture):
        size = struct.unpack_from("H", capture, at)[0]
        yield capture[at + 16], capture[at:at + size]
        at += size


def captures():
    run("cc", "-O2", "-g", "-finstrument-functions", "-o", "program", WORKLOADS / "shares.c")
    record = [CLI, "record", "-f", "-F", "400", "--event", "cpu-clock:u", "-o"]
    run(*record, "plain", "--", "./program", "20")
    run(*record, "calls", "--counters=none", "--trace-functions", "--", "./program", "1")
    run(*record, "waits", "--counters=none", "--scheduler", "--", "sleep", "0.05")
    run(*record, "heap", "--counters=none", "--memprof", "--", "xz", "--version")
    run(CLI, "export", "calls", "--metric", "trace", "--format", "syscap", "-o", "rows")

    for name in "plain", "calls", "waits", "heap", "rows":
        capture = Path(name).read_bytes()
        save("capture", name, capture)
        save("ring", name, bytes([name == "plain"]) + bytes(7)
             + b"".join(frame for kind, frame in frames(capture) if kind in (2, 8, 9, 10))[:4000])
        for kind, frame in frames(capture):
            if kind == 13:
                block(name, frame)

    save("block", "marks", b"\3\0\2\5\0g\0n\0hello\0\4\1\3")
    save("block", "causes", b"\7\0\0\x1e\0\5\x40m\0\1\x0b\x0c\x1c\1\x0a\0\2\5")
    save("folded", "ours", run(CLI, "export", "plain", "--format", "folded"))
    save("folded", "odd", "p;[truncated];a_[k];b_[i] 1.5\r\n# é\np;c 2e3\n".encode("utf-8-sig"))
    for name in "plain", "heap":
        save("pprof", name, gzip.decompress(run(CLI, "export", name, "--format", "pprof")))


def block(name, frame):
    path = frame[28:284].rstrip(b"\0").decode()
    content = frame[284:284 + struct.unpack_from("H", frame, 26)[0]]
    kind = path.split("/")[1] if path.startswith("sysprof-sp/") else path
    if kind == "names":
        content = run("zstd", "-d", input=content)
    if kind in KINDS:
        save("block", f"{name}-{kind}", bytes([KINDS.index(kind)]) + content)


def perf_data():
    record = ["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "400"]
    command = ["--", "./program", "20"]
    save("perf-data", "pipe", run(*record, "-g", "-o", "-", *command))
    for name, flags in ("dwarf", ["--call-graph", "dwarf,256"]), ("packed", ["-g", "-z"]):
        run(*record, *flags, "-o", f"perf-data/{name}", *command)


def other_profilers():
    save("text", "script", run("perf", "script", "-i", "perf-data/packed"))
    save("text", "callgrind", b"positions: instr line\nevents: Ir Dr\nob=(1) /a\nfl=(1) a.c\n"
         b"fn=(1) main\n0x10 3 5 1\ncfn=(2) f\ncalls=1 0x20 9\n+2 * 7\nfn=(2)\nfi=b.h\n-1 +6 7\n")

    for kind in "chrome", "speedscope":
        save("json", kind, run(CLI, "export", "plain", "--format", kind))
        save("json", f"{kind}-calls", run(CLI, "export", "calls", "--format", kind,
                                          "--metric", "trace"))
    run("node", "--cpu-prof", "--cpu-prof-name=json/cpu", "--heap-prof",
        "--heap-prof-name=json/heap", "--heap-prof-interval=32768", "-e", "0")
    for path in (WORKLOADS.parent / "formats/files").iterdir():
        save("json", path.name, path.read_bytes())

    Path("jfr").mkdir(exist_ok=True)
    run("java", "-XX:StartFlightRecording=filename=jfr/seed,settings=none,"
        "+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=10ms", "-m",
        "jdk.compiler/com.sun.tools.javac.Main", "-d", ".", WORKLOADS / "Graph.java")

    maps = b"1000-9000 r-xp 00000000 00:00 0 /bin/true\n"
    save("gperftools", "cpu", struct.pack("12Q", 0, 3, 0, 100, 0, 5, 2, 0x2000, 0x3000, 0, 1, 0)
         + maps)
    save("gperftools", "heap", b"heap profile: 1: 8 [2: 9] @ heap_v2/99\n"
         b" 1: 8 [2: 9] @ 0x2000 0x3000\n\nMAPPED_LIBRARIES:\n" + maps)


def jit_record(kind, body):
    return struct.pack("IIQ", kind, 16 + len(body), 5) + body


def made_up():
    save("perf-map", "map", b"1000 20 JS:*hot a.js:1\n0x2000 0x10 void A::b()\r\n1008 8 c\n")
    save("jitdump", "dump", struct.pack("IIIIIIQQ", 0x4A695444, 1, 40, 62, 0, 1, 1, 0)
         + jit_record(2, struct.pack("QQQII", 0x1000, 1, 0x1000, 3, 0) + b"a.js\0")
         + jit_record(0, struct.pack("IIQQQQ", 1, 1, 0x1000, 0x1000, 4, 1) + b"hot\0code")
         + jit_record(1, struct.pack("IIQQQQQ", 1, 1, 0x2000, 0x1000, 0x2000, 4, 1)))

    for name in ("self/maps", "self/stat", "self/statm", "self/status", "self/mountinfo", "mounts",
                 "stat", "meminfo", "net/dev"):
        save("proc", name.replace("/", "-"), Path("/proc", name).read_bytes()[:2000])
    save("proc", "cpus", b"0,2-3\n")
    save("proc", "kallsyms", b"ffffffff81000000 T _text\nffffffff81000800 t f\t[module]\n")

    save("helper", "record", struct.pack("Q", 1) + b"cpu-clock\0\0\0"
         + struct.pack("IQII???xxxxxd??xxi4siBB", 999, 0, 32768, 0, 0, 0, 1, 0.5, 0, 0, 7,
                       b"top", 7, 60, 10))
    for kind in range(2, 10):
        save("helper", str(kind), struct.pack("QI", kind, 1))

    calls = [1, 0, 2, 0x1000, 900, 2, 0x2000, 800, 6, 1, 3, 0x2000, 4, 950, 5, 900, 7, 1, 8, 0]
    heap = [1, 0, 9, 2, 0x1000, 0x2000, 10, 0x5000, 16, 0, 11, 0x5000]
    for kind, words in (2, calls), (3, heap):
        save("ring", str(kind), struct.pack(f"{len(words) + 1}Q", kind, *words))

    # A mapping, a hole in it, a search, and what is left of it found unreachable.
    memory = [0, 2, 0, 16, 64, 0, 2, 100, 2, 1, 32, 8, 2, 3, 0, 0, 0, 4, 16, 0]
    save("block", "mapping", bytes([KINDS.index("memory"), *memory]))

    generator = random.Random(1)
    for n in range(8):
        save("unwinder", str(n), bytes(8) + generator.randbytes(1000))

    # Small words are pointers, lengths and types alike.
    for n in range(32):
        words = (generator.choice([0, 0, 1, 9, generator.randrange(256),
                                   generator.randrange(4096, 6144)])
                 for _ in range(255))
        save("runtimes", str(n),
             b"".join(word.to_bytes(8, "little") for word in words) + bytes([n] * 8))


captures()
perf_data()
other_profilers()
made_up()
