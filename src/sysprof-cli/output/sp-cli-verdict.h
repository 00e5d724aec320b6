/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "output/sp-cli-json.h"
#include "output/sp-cli-text.h"

/* Ends in an empty line. */
void sp_cli_print_verdict (FILE *stream, SpVerdict *verdict);

/* Adds the member `verdict` to the open object. */
void sp_cli_write_verdict (SpCliJson *json, SpDocument *document, SpVerdict *verdict);
