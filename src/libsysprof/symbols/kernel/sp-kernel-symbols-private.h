/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/sp-name-set-private.h"

/* The kernel's functions, from a table in the format of /proc/kallsyms. */
typedef struct _SpKernelSymbols SpKernelSymbols;

/* The table of the running kernel. It is read on first use, since the kernel takes tens of
 * milliseconds to print it, and again when modules or BPF programs may have changed.
 */
SpKernelSymbols *sp_kernel_symbols_new (void);

/* A table that was saved with a recording. */
SpKernelSymbols *sp_kernel_symbols_new_for_text (GBytes *text);

void sp_kernel_symbols_free (SpKernelSymbols *self);

/* Shifts the table to fit another boot of the same kernel, in which @symbol was at @address.
 * Afterwards only built-in functions have names, since modules load at new addresses each time.
 * Returns FALSE if there is no such symbol.
 */
gboolean sp_kernel_symbols_relocate (SpKernelSymbols *self, const char *symbol, guint64 address);

/* Adds an entry for each address that has a name, and sets the status. The strings live as long as
 * @self.
 */
void sp_kernel_symbols_resolve (SpKernelSymbols *self,
                                const guint64 *addresses,
                                guint n_addresses,
                                SpNameSet *set);

/* The build ID of the running kernel in lower-case hex, or NULL. */
char *sp_kernel_dup_build_id (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpKernelSymbols, sp_kernel_symbols_free)
