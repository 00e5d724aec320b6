/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/annotate/sp-annotation-private.h"
#include "analysis/annotate/sp-source-text-private.h"

#define CONTEXT_LINES 2

/* A gap between two lines with code is shown if it is at most this long. A longer one more likely
 * holds other functions than a comment.
 */
#define MAX_BRIDGED_LINES 40

static void
add_line (SpAnnotation *self, const SpSourceText *source, guint32 number, const SpTally *tally)
{
  SpAnnotatedLine line = {
    .text = source != NULL ? sp_source_text_get_line (source, number, self->strings) : NULL,
    .file = self->files->len,
    .number = number,
    .self = tally != NULL ? tally->self : 0,
    .total = tally != NULL ? tally->total : 0,
  };

  g_array_append_val (self->lines, line);
}

/* Adds the lines @from <= number < @to, as far as the source has them. */
static void
add_context (SpAnnotation *self, const SpSourceText *source, gint64 from, gint64 to)
{
  for (gint64 number = MAX (from, 1);
       source != NULL && number < to && number <= sp_source_text_get_n_lines (source); number++)
    add_line (self, source, number, NULL);
}

/* Returns the number of the last line with code. */
static guint32
add_lines (SpAnnotation *self, const SpFileTally *file, const SpSourceText *source)
{
  gint64 previous = 0;

  for (GTreeNode *node = g_tree_node_first (file->lines); node != NULL;
       node = g_tree_node_next (node))
    {
      SpLineTally *line = g_tree_node_value (node);

      if (previous != 0 && line->number - previous <= MAX_BRIDGED_LINES)
        add_context (self, source, previous + 1, line->number);
      else
        {
          if (previous != 0)
            add_context (self, source, previous + 1, previous + 1 + CONTEXT_LINES);
          add_context (self, source, (gint64) line->number - CONTEXT_LINES, line->number);
        }

      line->index = self->lines->len;
      add_line (self, source, line->number, &line->tally);
      previous = line->number;
    }

  add_context (self, source, previous + 1, previous + 1 + CONTEXT_LINES);
  return previous;
}

static void
add_file (SpAnnotation *self,
          SpDocument *document,
          const SpFileTally *tally,
          SpSymbolOptions *options,
          gint64 built)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpSourceText) source = sp_source_text_open (document, tally->path, options, &error);
  g_autofree char *problem = NULL;
  SpAnnotatedFile file = {
    .path = tally->path,
    .first_line = self->lines->len,
    .self = tally->tally.self,
    .total = tally->tally.total,
  };
  guint32 last_number = add_lines (self, tally, source);

  file.n_lines = self->lines->len - file.first_line;

  if (source == NULL)
    problem = g_strdup_printf ("The source is missing: %s. If the tree has moved, give "
                               "--source-map OLD=NEW.",
                               error->message);
  else if (last_number > sp_source_text_get_n_lines (source))
    problem = g_strdup_printf ("%s is not the file that was compiled: it has no line %u.",
                               source->path ?: tally->path, last_number);
  else if (built != 0 && source->modified > built)
    problem =
        g_strdup_printf ("%s is newer than the binary, so its lines may not match.", source->path);

  if (source != NULL)
    {
      if (source->path != NULL)
        file.found_path = g_string_chunk_insert (self->strings, source->path);
      file.text = g_string_chunk_insert (self->strings, source->text);
    }

  if (problem != NULL)
    {
      g_autofree char *valid = g_utf8_make_valid (problem, -1);

      file.problem = g_string_chunk_insert (self->strings, valid);
      sp_annotation_add_notice (self, "%s", valid);
    }

  g_array_append_val (self->files, file);
}

static int
compare_files (gconstpointer a, gconstpointer b)
{
  const SpFileTally *left = a;
  const SpFileTally *right = b;

  if (left->tally.total != right->tally.total)
    return left->tally.total > right->tally.total ? -1 : 1;
  return strcmp (left->path, right->path);
}

void
sp_tallies_list_sources (SpTallies *self,
                         SpDocument *document,
                         SpSymbolOptions *options,
                         gint64 built)
{
  g_autoptr (GList) files = g_list_sort (g_hash_table_get_values (self->files), compare_files);

  for (const GList *item = files; item != NULL; item = item->next)
    add_file (self->annotation, document, item->data, options, built);
}
