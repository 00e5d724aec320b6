// SPDX-FileCopyrightText: 2026 The Sysprof SP authors
// SPDX-License-Identifier: GPL-3.0-or-later

// Keeps memory in two functions, one with twice as much as the other.
package main

var kept [][]byte

//go:noinline
func table() {
	for i := 0; i < 256; i++ {
		block := make([]byte, 1<<20)
		for j := 0; j < len(block); j += 4096 {
			block[j] = 1
		}
		kept = append(kept, block)
	}
}

//go:noinline
func cache() {
	for i := 0; i < 512; i++ {
		block := make([]byte, 1<<20)
		for j := 0; j < len(block); j += 4096 {
			block[j] = 1
		}
		kept = append(kept, block)
	}
}

func main() {
	table()
	cache()
}
