# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later

"""Keeps memory in two functions, one with twice as much as the other."""

import time


def table() -> list[bytes]:
    return [b"t" * size for size in [1 << 16] * 1024]


def cache() -> list[bytes]:
    return [b"c" * size for size in [1 << 16] * 2048]


# The recorder needs a few samples to recognize the interpreter.
while time.process_time() < 0.15:
    pass

kept = [table(), cache()]
