/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

// Spends its time in C, under two Go functions. With `rest` it waits there. With `back`, C and Go
// call each other twice, on Go's thread and then on one of C's. With `clock`, it is in the vDSO.
// With `brief`, it is in C for a moment.
package main

// #include <pthread.h>
// #include <unistd.h>
// #include "spin.h"
// static FRAME void churn(int ms) { SPIN(ms); }
// static FRAME void doze(int ms) { usleep(ms * 1000); }
// void visit(int depth);
// static FRAME void walk(int depth) { visit(depth); }
// static FRAME void *begin(void *unused) { walk(1); return NULL; }
// static void walk_aside(void) { pthread_t t; pthread_create(&t, 0, begin, 0); pthread_join(t, 0); }
import "C"

import "os"
import "time"

//go:noinline
func much(ms C.int) { C.churn(ms) }

//go:noinline
func little() { C.churn(200) }

//go:noinline
func rest() { C.doze(300) }

//go:noinline
func count() {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		for i := 0; i < 100000; i++ {
		}
	}
}

//go:noinline
func watchClock() {
	for end := time.Now().Add(500 * time.Millisecond); time.Now().Before(end); {
	}
}

//export visit
func visit(depth C.int) {
	if depth > 0 {
		C.walk(depth - 1)
	} else {
		count()
		little()
	}
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "back" {
		C.walk(1)
		C.walk_aside()
	} else if len(os.Args) > 1 && os.Args[1] == "clock" {
		watchClock()
	} else if len(os.Args) > 1 && os.Args[1] == "brief" {
		much(25)
	} else if len(os.Args) > 1 {
		rest()
	} else {
		much(600)
		little()
	}
}
