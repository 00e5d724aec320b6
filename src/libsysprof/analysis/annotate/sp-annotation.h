/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"
#include "binary/sp-symbol-options.h"

G_BEGIN_DECLS

/* The annotation owns these structs and their strings, which are valid UTF-8 but may hold control
 * characters. Later versions may add fields at the end, so never copy or allocate one.
 */

/**
 * SpAnnotatedFile:
 * @path: as the debug info names it
 * @found_path: (nullable): the file that was read, or %NULL if none was found or the capture holds
 * it
 * @text: (nullable): all of that file, with `\n` line ends
 * @problem: (nullable): a sentence that says that the file is missing, or newer than the binary
 * @first_line: the index of its first SpAnnotatedLine
 * @n_lines: how many it has
 * @self: the sum over its lines
 * @total: the weight of the stacks that pass through its lines
 */
typedef struct
{
  const char *path;
  const char *found_path;
  const char *text;
  const char *problem;
  guint first_line;
  guint n_lines;
  gint64 self;
  gint64 total;
} SpAnnotatedFile;

/**
 * SpAnnotatedLine:
 * @text: (nullable): without the line end; %NULL if the file or the line is missing
 * @file: the index of its file
 * @number: counting from 1
 * @self: the weight of the stacks that end on it. In the user's own code, that includes the code
 *   of libraries that was inlined there
 * @total: the weight of the stacks that pass through it, however often
 *
 * A stack that goes on into a closure of the function counts for the closure's line, and not for
 * the line that called it.
 *
 * A file has the lines that the function spans, and some around them, in order. There are gaps
 * between far-apart stretches.
 */
typedef struct
{
  const char *text;
  guint32 file;
  guint32 number;
  gint64 self;
  gint64 total;
} SpAnnotatedLine;

/**
 * SpAnnotatedInstruction:
 * @text: such as `add    $0x1,%eax`
 * @host: the symbol whose machine code holds it. That is a caller if the function was inlined
 * @inlined: (nullable): the innermost function that was inlined here, if it is not the annotated
 * one
 * @address: as the binary was linked, which is how jumps in @text give their targets
 * @line: the index of its SpAnnotatedLine, or %SP_NO_ID
 * @self: the weight of the stacks that were interrupted at it, also in inlined code
 * @total: that, and the weight of what it calls
 */
typedef struct
{
  const char *text;
  const char *host;
  const char *inlined;
  guint64 address;
  guint32 line;
  gint64 self;
  gint64 total;
} SpAnnotatedInstruction;

/**
 * SpAnnotationFlags:
 * @SP_ANNOTATION_FLAGS_NONE: source only
 * @SP_ANNOTATION_FLAGS_DISASSEMBLE: instructions too, which takes the binary and `objdump`
 */
typedef enum
{
  SP_ANNOTATION_FLAGS_NONE = 0,
  SP_ANNOTATION_FLAGS_DISASSEMBLE = 1 << 0,
} SpAnnotationFlags;

#define SP_TYPE_ANNOTATION (sp_annotation_get_type ())

SP_EXPORT
G_DECLARE_FINAL_TYPE (SpAnnotation, sp_annotation, SP, ANNOTATION, GObject)

SP_EXPORT SpAnnotation *sp_annotation_new (SpCallgraph *callgraph,
                                           guint32 function,
                                           SpSymbolOptions *options,
                                           SpAnnotationFlags flags,
                                           GCancellable *cancellable,
                                           GError **error);
SP_EXPORT void sp_annotation_new_async (SpCallgraph *callgraph,
                                        guint32 function,
                                        SpSymbolOptions *options,
                                        SpAnnotationFlags flags,
                                        GCancellable *cancellable,
                                        SpProgressFunc progress,
                                        gpointer progress_data,
                                        GDestroyNotify progress_destroy,
                                        GAsyncReadyCallback callback,
                                        gpointer user_data);
SP_EXPORT SpAnnotation *sp_annotation_new_finish (GAsyncResult *result, GError **error);

SP_EXPORT guint sp_annotation_get_n_files (SpAnnotation *self);
SP_EXPORT const SpAnnotatedFile *sp_annotation_get_file (SpAnnotation *self, guint index);
SP_EXPORT guint sp_annotation_get_n_lines (SpAnnotation *self);
SP_EXPORT const SpAnnotatedLine *sp_annotation_get_line (SpAnnotation *self, guint index);
SP_EXPORT guint sp_annotation_get_n_instructions (SpAnnotation *self);
SP_EXPORT const SpAnnotatedInstruction *sp_annotation_get_instruction (SpAnnotation *self,
                                                                       guint index);
SP_EXPORT const char *const *sp_annotation_get_notices (SpAnnotation *self);

G_END_DECLS
