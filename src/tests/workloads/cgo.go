/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

// Spends its time in C, or with an argument waits there, under two Go functions.
package main

// #include <unistd.h>
// #include "spin.h"
// static FRAME void churn(int ms) { SPIN(ms); }
// static FRAME void doze(int ms) { usleep(ms * 1000); }
import "C"

import "os"

//go:noinline
func much() { C.churn(600) }

//go:noinline
func little() { C.churn(200) }

//go:noinline
func rest() { C.doze(300) }

func main() {
	if len(os.Args) > 1 {
		rest()
	} else {
		much()
		little()
	}
}
