# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later

"""blocks.py [wait]

On a second thread, calls left() and right() 10,000 times each, in a random order. left() allocates
in small(), and right() in small() and large(). With `wait`, it prints its pid and reads a line
before, and again after.
"""

import ctypes
import os
import random
import sys
import threading

# A free-threaded Python keeps even large objects in a heap of its own.
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]


def small():
    libc.free(libc.malloc(1000))


def large():
    libc.free(libc.malloc(3000))


def left():
    small()


def right():
    small()
    large()


def work():
    for _ in range(10000):
        for function in random.choice(((left, right), (right, left))):
            function()


def pause():
    if sys.argv[1:] == ['wait']:
        print(os.getpid(), flush=True)
        sys.stdin.readline()


pause()
thread = threading.Thread(target=work)
thread.start()
thread.join()
pause()
