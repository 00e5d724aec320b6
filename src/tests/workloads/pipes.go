// SPDX-FileCopyrightText: 2026 The Sysprof SP authors
// SPDX-License-Identifier: GPL-3.0-or-later

// Reads and writes with raw system calls, which Go does not repeat, on many small stacks. It also
// starts a child and makes a call on all threads, which uses the runtime's own signals.
// Run it with GODEBUG=asyncpreemptoff=1, or the runtime cuts the reads short by itself.
package main

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
)

//go:noinline
func digest(seed byte) [32]byte {
	sum := [32]byte{seed}
	for i := 0; i < 30000; i++ {
		sum = sha256.Sum256(sum[:])
	}
	return sum
}

func main() {
	fd, _ := syscall.Open("/dev/urandom", syscall.O_RDONLY, 0)
	buffer := make([]byte, 1<<18)
	results := map[string]bool{}
	for i := 0; i < 50; i++ {
		n, err := syscall.Read(fd, buffer)
		results[fmt.Sprint(n, err)] = true
	}
	fmt.Println(results)

	var group sync.WaitGroup
	sums := make([][32]byte, 16)
	for i := range sums {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			sums[i] = digest(byte(i))
		}(i)
	}
	_, _, errno := syscall.AllThreadsSyscall(syscall.SYS_GETPID, 0, 0, 0)
	output, err := exec.Command("echo", "child").Output()
	group.Wait()
	fmt.Printf("%d %q %v %x\n", errno, output, err, sums)
}
