# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""pyroscope.py PORT: a stand-in for Pyroscope's /ingest, made from its documentation.

Keeps each profile that it takes as ingested/N.pb.gz, with the request in ingested/N.json. While the
file "mode" holds a status, it answers with that. With "silent" it takes the profile and hangs up,
with "outage" and "bad" it answers as Pyroscope does then, and with "busy" it refuses every other
request. With "picky" it takes the first for bad, and is busy for the second. It enforces
Pyroscope's default limits, with a lower one on series.
"""

import gzip
import itertools
import json
import os
import re
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

NAME = re.compile(r"[\w.-]+\{(\w+=[^,={}]*,?)*\}", re.ASCII)
FAILED = "pushing IngestInput-pprof failed push series with index 0 and id  failed: "
BURST, MAX_SAMPLES, MAX_AGE, MAX_SERIES = 2_000_000, 16_000, 3600, 20
requests = itertools.count()
series = set()


def read_varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(data, number):
    """The values of one field of a protobuf message."""
    at = 0
    while at < len(data):
        key, at = read_varint(data, at)
        value, at = read_varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        if key >> 3 == number:
            yield value


def find_excess(query, profile):
    strings = list(fields(profile, 6))
    samples = list(fields(profile, 2))
    for sample in samples:
        series.add(tuple(strings[next(fields(label, 2))] for label in fields(sample, 3)))

    if len(profile) > BURST:
        return 429, "push rate limit exceeded"
    if len(series) > MAX_SERIES:
        return 429, "Maximum active series limit exceeded"
    if (len(samples) > MAX_SAMPLES or int(query["from"]) < time.time() - MAX_AGE
            or any(b"-" in strings[next(fields(kind, 1))] for kind in fields(profile, 1))):
        return 422, FAILED + "invalid_argument: exceeds a limit"
    return None


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, text=""):
        self.send_response(status)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers["Content-Length"]))
        mode = Path("mode").read_text().strip()

        if mode == "picky":
            mode = {0: "bad", 1: "429"}.get(next(requests), "fine")
        if mode.isdigit():
            return self.answer(int(mode), f"no, {self.headers['Authorization']}")
        if mode == "outage":
            return self.answer(422, FAILED + "unknown: rpc error: code = Unavailable")
        if mode == "bad":
            return self.answer(422, FAILED + "invalid_argument: function id is 0")
        if mode == "busy" and next(requests) % 2:
            return self.answer(429, "push rate limit exceeded")
        if (url.path != "/ingest" or query.get("format") != "pprof"
                or not NAME.fullmatch(query.get("name", ""))
                or not int(query["from"]) < int(query["until"])):
            return self.answer(400, self.path)

        if excess := find_excess(query, gzip.decompress(body)):
            return self.answer(*excess)

        stem = Path("ingested", str(len(os.listdir("ingested")) // 2))
        stem.with_suffix(".pb.gz").write_bytes(body)
        stem.with_suffix(".json").write_text(json.dumps({**query, **self.headers}))
        if mode != "silent":
            self.answer(200)

    def log_message(self, *arguments):
        pass


server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print(os.getpid(), flush=True)
server.serve_forever()
