/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/waits/sp-thread-copy-private.h"

/* The system calls of 32-bit x86 programs, in the terms of x86-64. */

/* Gives @call, whose number and arguments are those of i386, the number of the same call on x86-64.
 * A call that nothing here looks at gets one that no call has.
 */
void sp_i386_translate_call (SpSystemCall *call, gint32 tid);

/* The i386 number for the x86-64 call @number. Where there are two, it is the one with 64-bit
 * times.
 */
long sp_i386_get_number (long number);
