/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/** java Graph MODE MILLISECONDS: the call graph of graph.py. JNI lies between alpha() and its leaf. */
public class Graph {
  static int milliseconds, sink;
  static long turn;

  static void alphaLeaf() {
    for (long i = 0; i < 60000; i++) sink = sink * 31 + (int) i;
  }

  static void betaLeaf() {
    for (long i = 0; i < 20000; i++) sink = sink * 31 + (int) i;
  }

  static native void callBack();

  static void alpha() {
    callBack();
  }

  static void beta() {
    betaLeaf();
  }

  static void work() {
    for (long end = System.nanoTime() + milliseconds * 1000000L; System.nanoTime() < end;) {
      turn = turn * 6364136223846793005L + 1;
      if (turn < 0) alpha();
      else beta();
    }
  }

  static void rest() throws InterruptedException {
    Thread.sleep(milliseconds);
  }

  static void hold(java.util.concurrent.locks.Lock lock, java.util.concurrent.CountDownLatch isHeld) {
    synchronized (Graph.class) {
      lock.lock();
      isHeld.countDown();
      work();
    }
    work();
    lock.unlock();
    work();
  }

  static synchronized void enter() {}

  /** Waits as long for a monitor, for a lock and for the end of the thread that held both. */
  static void contend() throws InterruptedException {
    var lock = new java.util.concurrent.locks.ReentrantLock();
    var isHeld = new java.util.concurrent.CountDownLatch(1);
    Thread holder = new Thread(() -> hold(lock, isHeld));
    holder.start();
    isHeld.await();
    enter();
    lock.lock();
    holder.join();
  }

  static void garbage() {
    Object[] kept = new Object[2000000];
    for (long end = System.nanoTime() + milliseconds * 1000000L; System.nanoTime() < end;)
      for (int i = 0; i < kept.length; i++) kept[i] = new int[2];
  }

  public static void main(String[] arguments) throws InterruptedException {
    System.load(System.getProperty("user.dir") + "/libgraph.so");
    milliseconds = Integer.parseInt(arguments[1]);
    if (arguments[0].equals("rest")) rest();
    else if (arguments[0].equals("contend")) contend();
    else if (arguments[0].equals("garbage")) garbage();
    else work();
    if (arguments[0].equals("forever")) System.out.println(ProcessHandle.current().pid());
    while (arguments[0].equals("forever")) work();
  }
}
