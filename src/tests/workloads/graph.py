# SPDX-FileCopyrightText: 2026 The Sysprof SP authors
# SPDX-License-Identifier: GPL-3.0-or-later

"""graph.py MODE MILLISECONDS

Has a known call graph, whose branches take turns so fast that a stack which is read late is torn.
The turns are random, since a steady loop now and then runs in step with the sampling clock.
"""

import asyncio
import ctypes
import multiprocessing
import os
import random
import select
import socket
import sys
import threading
import time

libc = ctypes.CDLL(None)
Compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
pair = (ctypes.c_int * 2)()


def alphaLeaf(left, right):
    total = 0
    for i in range(3000):
        total += i
    return 0


def betaLeaf():
    total = 0
    for i in range(1000):
        total += i


def alpha(compare=Compare(alphaLeaf)):
    libc.qsort(pair, 2, 4, compare)


def beta():
    betaLeaf()


def work():
    end = time.thread_time() + int(sys.argv[2]) / 1000
    while time.thread_time() < end:
        for _ in range(40):
            alpha() if random.getrandbits(1) else beta()


def rest():
    time.sleep(int(sys.argv[2]) / 1000)


def produce():
    yield work()


def consume():
    return list(produce())


async def inner():
    await asyncio.sleep(0)
    work()


async def outer():
    await inner()


def größe():
    work()


def descend(depth=800):
    if depth % 8 == 1:
        return sum(map(descend, [depth - 1]))
    return descend(depth - 1) if depth else work() or 0


def shapes():
    consume()
    asyncio.run(outer())
    größe()
    descend()
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()


def hog():
    work()


def starve(hogging):
    while hogging.is_alive():
        os.stat("/")


def threads():
    hogging = threading.Thread(target=hog, name="the hog")
    hogging.start()
    starve(hogging)


def tell_queue_time(times):
    with open("/proc/thread-self/schedstat") as file:
        times.append(int(file.read().split()[1]))


def convoy():
    """Prints for how many nanoseconds its two threads have waited for CPUs."""
    times = []
    hogging = threading.Thread(target=lambda: (hog(), tell_queue_time(times)))
    hogging.start()
    starve(hogging)
    tell_queue_time(times)
    print(sum(times))


def guard(lock, end):
    while time.monotonic() < end:
        with lock:
            sum(i for i in range(3000))
            time.sleep(0)


def locks():
    arguments = (threading.Lock(), time.monotonic() + int(sys.argv[2]) / 1000)
    threading.Thread(target=guard, args=arguments).start()
    guard(*arguments)


def nap():
    time.sleep(0.1)


def sink(depth):
    return sink(depth - 1) if depth else time.sleep(600)


def crowd():
    for _ in range(800):
        threading.Thread(target=sink, args=(400,), daemon=True).start()
    print(os.getpid(), flush=True)
    time.sleep(1)
    while True:
        nap()


def answer(connection):
    for _ in range(100):
        betaLeaf()
    connection.close()


def serve():
    server = socket.create_server(("127.0.0.1", 0))
    if os.fork() == 0:
        address = server.getsockname()
        server.close()
        try:
            while True:
                with socket.create_connection(address) as connection:
                    connection.recv(1)
        except OSError:
            os._exit(0)

    print(os.getpid(), flush=True)
    while True:
        select.select([server], [], [])
        threading.Thread(target=answer, args=(server.accept()[0],)).start()


def doze():
    print(os.getpid(), flush=True)
    time.sleep(1)
    work()
    time.sleep(600)


def forever():
    work()
    print(os.getpid(), flush=True)
    while True:
        work()


globals()[sys.argv[1]]()
