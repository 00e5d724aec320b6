/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* How many blocks of 1 KiB a function holds in each millisecond of a recording of one second. */
typedef struct
{
  const char *function;
  guint (*count) (guint ms);
} Curve;

/* @curves ends with an empty one. Each function allocates through xmalloc(). */
SpDocument *curves_load (const Curve *curves);
