/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* The directory that holds @file, one of our private modules or programs, or NULL. It is found
 * relative to this library, so that an installation can be moved. @in_build_tree is the relative
 * directory in which the file is before installation.
 */
char *sp_find_own_directory (const char *file, const char *in_build_tree);
