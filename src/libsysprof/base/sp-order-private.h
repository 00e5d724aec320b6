/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* -1, 0 or 1, as a function that sorts must return. Subtracting could overflow. */
#define SP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
