/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <stdio.h>
#include <sysprof.h>

/* The frame `[kernel]` alone does not say why the kernel ran. If it is among @costs, this prints
 * the functions that entered the kernel, each with the program's function that called it.
 */
void sp_cli_print_kernel_callers (FILE *stream,
                                  SpCallgraph *callgraph,
                                  const SpCost *costs,
                                  guint n_costs);
