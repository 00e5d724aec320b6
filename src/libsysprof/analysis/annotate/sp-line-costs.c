/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/annotate/sp-line-costs.h"

#include "analysis/annotate/sp-source-text-private.h"
#include "base/sp-id-map-private.h"

/* One line can be in several functions: the instances of a template, or a closure and its host. */
typedef struct
{
  SpLineCost cost;
  guint64 last_stack;  /* so that recursion counts once */
  gint64 frame_weight; /* of the heaviest frame on the line, which gives it its function */
} LineTally;

typedef struct
{
  SpCallgraph *callgraph;
  SpDocument *document;
  GArray *frames;
  GArray *lines;         /* LineTally */
  guint32 *of_frames;    /* by frame: the index of its LineTally plus 1, or 0 until it has one */
  gint64 *frame_weights; /* by frame: the weight of the stacks that end in it */
  SpIdMap files;         /* an interned path → a number from 1 */
  guint32 n_files;
  SpIdMap indexes; /* a file's number and a line, or 0 and a function */
  guint64 n_stacks;
} Walk;

static guint64
make_key (Walk *self, const SpDocumentFrame *frame)
{
  guint32 file;

  if (frame->file == NULL || frame->line == 0)
    return frame->function;

  if ((file = sp_id_map_lookup (&self->files, GPOINTER_TO_SIZE (frame->file))) == SP_ID_NONE)
    sp_id_map_insert (&self->files, GPOINTER_TO_SIZE (frame->file), file = ++self->n_files);

  return (guint64) file << 32 | frame->line;
}

static LineTally *
get_tally (Walk *self, guint32 id)
{
  if (self->of_frames[id] == 0)
    {
      const SpDocumentFrame *frame = sp_document_get_frame (self->document, id);
      guint64 key = make_key (self, frame);
      guint32 index = sp_id_map_lookup (&self->indexes, key);

      if (index == SP_ID_NONE)
        {
          LineTally tally = { .cost.function = frame->function };

          if (key > G_MAXUINT32)
            {
              tally.cost.file = frame->file;
              tally.cost.line = frame->line;
            }

          sp_id_map_insert (&self->indexes, key, index = self->lines->len);
          g_array_append_val (self->lines, tally);
        }

      self->of_frames[id] = index + 1;
    }

  return &g_array_index (self->lines, LineTally, self->of_frames[id] - 1);
}

static gboolean
count_stack (const SpWeightedStack *stack, gpointer data)
{
  Walk *self = data;

  sp_callgraph_read_stack (self->callgraph, stack->stack, self->frames);
  self->n_stacks++;

  for (guint i = 0; i < self->frames->len; i++)
    {
      guint32 frame = g_array_index (self->frames, guint32, i);
      LineTally *tally = get_tally (self, frame);

      if (tally->last_stack != self->n_stacks)
        tally->cost.total += stack->weight;
      tally->last_stack = self->n_stacks;

      if (i + 1 < self->frames->len)
        continue;

      tally->cost.self += stack->weight;
      self->frame_weights[frame] += stack->weight;
      if (self->frame_weights[frame] > tally->frame_weight)
        {
          tally->frame_weight = self->frame_weights[frame];
          tally->cost.function = sp_document_get_frame (self->document, frame)->function;
        }
    }

  return TRUE;
}

static int
compare_costs (gconstpointer a, gconstpointer b)
{
  const SpLineCost *left = a, *right = b;

  if (left->self != right->self)
    return left->self > right->self ? -1 : 1;
  if (left->total != right->total)
    return left->total > right->total ? -1 : 1;
  if (left->file != right->file)
    return g_strcmp0 (left->file, right->file);
  return (left->line > right->line) - (left->line < right->line);
}

/* Reads each file once, and holds only one at a time. */
static void
read_texts (SpLineCost *costs, guint n_costs, SpSymbolOptions *options, SpDocument *document)
{
  gint64 recorded = sp_get_end_of_recording (document);
  g_autoptr (GHashTable) tried = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < n_costs; i++)
    {
      g_autoptr (SpSourceText) source = NULL;
      g_autoptr (GStringChunk) strings = NULL;

      if (costs[i].file == NULL || !g_hash_table_add (tried, (gpointer) costs[i].file))
        continue;

      source = sp_source_text_open (document, costs[i].file, options, NULL);
      if (source == NULL || (recorded != 0 && source->modified > recorded))
        continue;

      strings = g_string_chunk_new (4096);
      for (guint j = i; j < n_costs; j++)
        if (costs[j].file == costs[i].file)
          costs[j].text = g_strdup (sp_source_text_get_line (source, costs[j].line, strings));
    }
}

static void
line_cost_clear (gpointer data)
{
  g_free (((SpLineCost *) data)->text);
}

/**
 * sp_callgraph_list_lines:
 * @self: a callgraph
 * @options: (nullable): where the sources are
 * @n_texts: for how many of the heaviest lines to read the text
 *
 * Adds up the stacks by source line. With sp_query_set_own_code_only(), these are the user's lines.
 * A line has no text if its file is missing, or was modified after the recording. Blocks.
 *
 * Returns: (transfer full) (element-type SpLineCost): the lines that have weight, by self and then
 *   total, the heaviest first
 */
GArray *
sp_callgraph_list_lines (SpCallgraph *self, SpSymbolOptions *options, guint n_texts)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (LineTally));
  g_autoptr (SpSymbolOptions) defaults = sp_symbol_options_new ();
  Walk walk = { self, .frames = frames, .lines = lines };
  GArray *costs;

  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);

  walk.document = sp_callgraph_get_document (self);
  walk.of_frames = g_new0 (guint32, sp_document_get_n_frames (walk.document));
  walk.frame_weights = g_new0 (gint64, sp_document_get_n_frames (walk.document));
  sp_callgraph_foreach_stack (self, SP_GROUPING_STACK, count_stack, &walk);
  g_free (walk.of_frames);
  g_free (walk.frame_weights);
  sp_id_map_clear (&walk.files);
  sp_id_map_clear (&walk.indexes);

  costs = g_array_sized_new (FALSE, FALSE, sizeof (SpLineCost), lines->len);
  g_array_set_clear_func (costs, line_cost_clear);
  for (guint i = 0; i < lines->len; i++)
    g_array_append_val (costs, g_array_index (lines, LineTally, i).cost);

  g_array_sort (costs, compare_costs);
  read_texts ((SpLineCost *) costs->data, MIN (n_texts, costs->len),
              options != NULL ? options : defaults, walk.document);
  return costs;
}
