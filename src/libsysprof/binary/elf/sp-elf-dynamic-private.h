/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/elf/sp-elf-file-private.h"

/* For a file without section headers: creates the sections that can be found from its program
 * headers, which are the dynamic symbols and the call frame information.
 */
void sp_elf_file_infer_sections (SpElfFile *self, guint64 load_bias);
