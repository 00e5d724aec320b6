// SPDX-FileCopyrightText: 2026 The Sysprof SP authors
// SPDX-License-Identifier: GPL-3.0-or-later

//! stalls KIND: as stalls.c, with the mutex, rwlock or condition of Rust.

use std::sync::mpsc::{channel, Sender};
use std::sync::{Condvar, Mutex, RwLock};

static TABLE_MUTEX: Mutex<bool> = Mutex::new(false);
static TABLE_RWLOCK: RwLock<()> = RwLock::new(());
static TABLE_READY: Condvar = Condvar::new();

#[inline(never)]
fn culprit(taken: Sender<()>) {
    taken.send(()).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
}

#[inline(never)]
fn other(kind: &str, taken: Sender<()>) {
    let mutex = (kind == "mutex").then(|| TABLE_MUTEX.lock());
    let _writer = (kind == "rwlock").then(|| TABLE_RWLOCK.write());

    culprit(taken);
    *mutex.unwrap_or_else(|| TABLE_MUTEX.lock()).unwrap() = true;
    TABLE_READY.notify_one();
}

#[inline(never)]
fn victim() {
    let _reader = TABLE_RWLOCK.read();
    let _guard = TABLE_READY.wait_while(TABLE_MUTEX.lock().unwrap(), |is_ready| !*is_ready);
}

fn main() {
    let kind = std::env::args().nth(1).unwrap();
    let (taken, is_taken) = channel();
    let thread = std::thread::spawn(move || other(&kind, taken));

    is_taken.recv().unwrap();
    victim();
    thread.join().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(30));
}
