/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/elf/sp-elf-file-private.h"

/* What Go's runtime is told about its binary, in the variable that it calls moduledata. These are
 * vaddrs.
 */
typedef struct
{
  guint64 table;
  guint64 code;
  guint64 function_data;
} SpGoModule;

#define SP_GO_MAGIC_1_18 0xfffffff0
#define SP_GO_MAGIC_1_20 0xfffffff1

/* Finds it without symbols, whichever linker has made @file. */
gboolean sp_go_module_find (SpGoModule *self, SpElfFile *file);
