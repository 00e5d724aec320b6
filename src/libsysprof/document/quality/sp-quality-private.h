/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-private.h"

#define SP_FEW_SAMPLES 100

typedef struct
{
  guint32 module;
  gint64 self;  /* samples that end in its unnamed code */
  gint64 total; /* samples with its unnamed code anywhere in the stack */
} SpUnnamedCode;

/* Formats a share. It is shown as 0% or 100% only if it is exactly that. */
char *sp_format_finding_share (double share);

/* Takes @summary. */
void
sp_document_add_finding (SpDocument *self, SpFinding finding, char *summary, const char *remedy);

/* @modules has an item for each of the document's, and is reordered. */
void sp_document_assess_names (SpDocument *self, SpUnnamedCode *modules);

/* The remedy for generated code, in the terms of the runtime that the document has. It sets the
 * variable of @finding.
 */
char *sp_document_suggest_perf_map (SpDocument *self, SpFinding *finding);
