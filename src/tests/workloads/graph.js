/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

// node graph.js MODE MILLISECONDS
//
// The call graph of graph.py. A builtin lies between alpha() and its leaf.

const milliseconds = Number(process.argv[3]);
let sink = 0;

function alphaLeaf(left, right) {
  for (let i = 0; i < 60000; i++) sink = (sink * 31 + i) | 0;
  return 0;
}

function betaLeaf() {
  for (let i = 0; i < 20000; i++) sink = (sink * 31 + i) | 0;
}

function alpha() {
  new Int32Array(2).sort(alphaLeaf);
}

function beta() {
  betaLeaf();
}

function repeat(action) {
  for (const end = Date.now() + milliseconds; Date.now() < end;) action();
}

function work() {
  for (const end = Date.now() + milliseconds; Date.now() < end;) {
    if (Math.random() < 0.5) alpha();
    else beta();
  }
}

function rest() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

function garbage() {
  const kept = new Array(100000);
  repeat(function litter() {
    for (let i = 0; i < kept.length; i++) kept[i] = { i };
  });
}

function forever() {
  work();
  console.log(String(process.pid));
  for (;;) work();
}

({ work, rest, garbage, forever })[process.argv[2]]();
