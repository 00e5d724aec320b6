// SPDX-FileCopyrightText: 2026 The Sysprof SP authors
// SPDX-License-Identifier: GPL-3.0-or-later

// Nearly all of the time of `score` is in a closure in the middle of an iterator chain.

#[inline(never)]
fn score(count: u64) -> u64 {
    (0..count)
        .filter(|value| value % 3 != 0)
        .map(|value| {
            (0..200).fold(value, |x, step| (x * 31 + step) % 1_000_000_007) // hot
        })
        .sum()
}

fn main() {
    println!("{}", score(400_000 + std::env::args().count() as u64));
}
