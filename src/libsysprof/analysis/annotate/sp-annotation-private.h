/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/annotate/sp-annotation.h"
#include "binary/sp-binary-private.h"

struct _SpAnnotation
{
  GObject parent_instance;
  GArray *files;        /* SpAnnotatedFile */
  GArray *lines;        /* SpAnnotatedLine */
  GArray *instructions; /* SpAnnotatedInstruction */
  GPtrArray *notices;
  GStringChunk *strings;
};

void sp_annotation_add_notice (SpAnnotation *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The weight at a file, a line or an offset. */
typedef struct
{
  gint64 self;
  gint64 total;
  guint64 last_stack; /* so that recursion counts once */
} SpTally;

typedef struct
{
  SpTally tally;
  guint32 number;
  guint32 index; /* of its SpAnnotatedLine, once that has been made */
} SpLineTally;

typedef struct
{
  SpTally tally;
  const char *path;
  GTree *lines; /* number → SpLineTally */
} SpFileTally;

typedef struct
{
  SpTally tally;
  guint64 offset;
  SpLineTally *line; /* nullable */
} SpOffsetTally;

/* The weight of one function by file, line and offset. First its stacks are added, then its code,
 * and then its sources are listed.
 */
typedef struct
{
  SpAnnotation *annotation;
  const SpDocumentFunction *function;
  char *bare_name;      /* of the function */
  GHashTable *closures; /* a name → whether it is a closure of the function */
  GHashTable *files;    /* path → SpFileTally */
  GTree *offsets;       /* SpOffsetTally → itself, in order */
} SpTallies;

void
sp_tallies_init (SpTallies *self, SpAnnotation *annotation, const SpDocumentFunction *function);
void sp_tallies_clear (SpTallies *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpTallies, sp_tallies_clear)

/* Whether @name, which must outlive @self, is that of a closure inside the annotated function. */
gboolean sp_tallies_is_closure (SpTallies *self, const char *name);

/* Adds the weight of the stacks that hold @function. Returns FALSE if it was cancelled. */
gboolean sp_tallies_add_stacks (SpTallies *self,
                                SpCallgraph *callgraph,
                                guint32 function,
                                GCancellable *cancellable);

/* Returns the tally of a line, adding an empty one if needed. Returns NULL if the file or line is
 * not known.
 */
SpLineTally *sp_tallies_add_line (SpTallies *self, const char *path, guint32 number);

/* Adds the lines that have code but no weight, and with @disassemble the instructions. For each
 * instruction, appends its SpLineTally or NULL to @instruction_lines.
 */
void sp_tallies_add_code (SpTallies *self,
                          SpBinary *binary,
                          gboolean disassemble,
                          GPtrArray *instruction_lines,
                          GCancellable *cancellable);

/* Makes the annotation's files and lines. @built is when the binary was built, or 0 if that is not
 * known. A source file that was modified later may not match the binary.
 */
void sp_tallies_list_sources (SpTallies *self,
                              SpDocument *document,
                              SpSymbolOptions *options,
                              gint64 built);
