/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

// node blocks.js [wait]
//
// The allocations of blocks.py, on the main thread.

const fs = require('fs');

function small() {
  return new ArrayBuffer(1000);
}

function large() {
  return new ArrayBuffer(3000);
}

function left() {
  return small();
}

function right() {
  return [small(), large()];
}

function work() {
  const functions = [left, right];

  for (let i = 0; i < 10000; i++)
    for (let j = 0, first = Math.random() < 0.5 ? 0 : 1; j < 2; j++) functions[first ^ j]();
}

function pause() {
  if (process.argv[2] !== 'wait') return;
  fs.writeSync(1, `${process.pid}\n`);
  fs.readSync(0, Buffer.alloc(80));
}

pause();
work();
pause();
