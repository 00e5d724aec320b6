/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

import java.io.IOException;
import java.nio.ByteBuffer;

/* java Blocks [wait]
 *
 * The allocations of blocks.py. Java's main() has a thread of its own.
 */
public class Blocks {
  static void small() {
    ByteBuffer.allocateDirect(100);
  }

  static void large() {
    ByteBuffer.allocateDirect(300);
  }

  static void left() {
    small();
  }

  static void right() {
    small();
    large();
  }

  static void work() {
    for (int i = 0; i < 10000; i++) {
      boolean leftFirst = Math.random() < 0.5;

      if (leftFirst) left();
      right();
      if (!leftFirst) left();
    }
  }

  static void pause(String[] arguments) throws IOException {
    if (arguments.length == 0) return;
    System.out.println(ProcessHandle.current().pid());
    System.in.read(new byte[80]);
  }

  public static void main(String[] arguments) throws IOException {
    pause(arguments);
    work();
    pause(arguments);
  }
}
