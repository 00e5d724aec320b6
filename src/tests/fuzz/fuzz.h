/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Each target takes any bytes. It runs in a directory that it may write to. */

void fuzz_file (const guint8 *data, gsize size);
void fuzz_block (const guint8 *data, gsize size);
void fuzz_perf_map (const guint8 *data, gsize size);
void fuzz_jitdump (const guint8 *data, gsize size);
void fuzz_proc (const guint8 *data, gsize size);
void fuzz_ring (const guint8 *data, gsize size);
void fuzz_helper (const guint8 *data, gsize size);
void fuzz_runtimes (const guint8 *data, gsize size);
void fuzz_unwinder (const guint8 *data, gsize size);

/* The descriptor of one file in memory, which then holds @data. */
int fuzz_fill (const guint8 *data, gsize size);

/* What libFuzzer calls. */
int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);
