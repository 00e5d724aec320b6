/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-cli-options.h"
#include "sp-cli-output.h"

/* These print their own errors and notices, and return NULL on failure. */

/* The path that the library takes for an operand, where `-` is standard input. */
const char *sp_cli_input_path (const char *operand);

/* Loads a profile, and warns if the file is damaged. */
SpDocument *sp_cli_load_quietly (SpCliOptions *options, const char *operand);

/* The same, and also prints the profile's notices. */
SpDocument *sp_cli_load (SpCliOptions *options, const char *operand);

/* Runs the query of @options. Returns NULL after an error message. */
SpCallgraph *
sp_cli_run_query_quietly (SpCliOptions *options, SpDocument *document, const char *operand);

/* The same, and says so if nothing matches. */
SpCallgraph *sp_cli_run_query (SpCliOptions *options, SpDocument *document, const char *operand);

/* Loads a profile and runs the query on it. */
SpCallgraph *sp_cli_load_callgraph (SpCliOptions *options, const char *operand);

/* Points out the findings of the quality report that can mislead. */
void sp_cli_warn_of_quality (SpDocument *document, const char *operand);

/* Returns the ids (guint32) of the functions that match @name and have a cost, the most costly
 * first. The array is never empty.
 */
GArray *sp_cli_find_functions (SpCallgraph *callgraph, const char *name, gboolean with_closures);

/* Opens @path, where `-` is standard output. An existing file is replaced only when the output is
 * committed. Refuses to replace one of @inputs (nullable), to send binary data to a terminal, and
 * to write over a block device.
 */
SpOutputFile *sp_cli_open_output (const char *path, char **inputs, gboolean is_text);

/* The same for a command that has the option -f. If @force is set, a block device is allowed. */
SpOutputFile *
sp_cli_open_forcible_output (const char *path, char **inputs, gboolean is_text, gboolean force);
