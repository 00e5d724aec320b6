/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/annotate/sp-annotation-private.h"
#include "analysis/sp-own-code.h"
#include "analysis/sp-short-name.h"

typedef struct
{
  SpTallies *tallies;
  SpCallgraph *callgraph;
  guint32 function;
  GCancellable *cancellable;
  GArray *frames;
  gboolean is_own;
  guint64 n_stacks;
  gboolean has_weight_without_line;
} Walk;

static int
compare_numbers (gconstpointer a, gconstpointer b, gpointer unused)
{
  return (GPOINTER_TO_UINT (a) > GPOINTER_TO_UINT (b)) -
         (GPOINTER_TO_UINT (a) < GPOINTER_TO_UINT (b));
}

static int
compare_offsets (gconstpointer a, gconstpointer b, gpointer unused)
{
  const SpOffsetTally *left = a;
  const SpOffsetTally *right = b;

  return (left->offset > right->offset) - (left->offset < right->offset);
}

static void
file_tally_free (gpointer data)
{
  SpFileTally *file = data;

  g_tree_unref (file->lines);
  g_free (file);
}

SpLineTally *
sp_tallies_add_line (SpTallies *self, const char *path, guint32 number)
{
  SpFileTally *file;
  SpLineTally *line;

  if (path == NULL || number == 0)
    return NULL;

  if ((file = g_hash_table_lookup (self->files, path)) == NULL)
    {
      file = g_new0 (SpFileTally, 1);
      file->path = g_string_chunk_insert (self->annotation->strings, path);
      file->lines = g_tree_new_full (compare_numbers, NULL, NULL, g_free);
      g_hash_table_insert (self->files, (gpointer) file->path, file);
    }

  if ((line = g_tree_lookup (file->lines, GUINT_TO_POINTER (number))) == NULL)
    {
      line = g_new0 (SpLineTally, 1);
      line->number = number;
      g_tree_insert (file->lines, GUINT_TO_POINTER (number), line);
    }

  return line;
}

static SpOffsetTally *
add_offset (SpTallies *self, guint64 offset, SpLineTally *line)
{
  SpOffsetTally key = { .offset = offset, .line = line };
  SpOffsetTally *tally = g_tree_lookup (self->offsets, &key);

  if (tally == NULL)
    {
      tally = g_memdup2 (&key, sizeof key);
      g_tree_insert (self->offsets, tally, tally);
    }

  return tally;
}

/* Counts the current stack in @tally, at most once. Frames are visited innermost first, so the
 * first visit is the one that knows whether the cost is self.
 */
static void
count (SpTally *tally, const Walk *walk, gint64 weight, gboolean is_self)
{
  if (tally->last_stack == walk->n_stacks)
    return;

  tally->last_stack = walk->n_stacks;
  tally->total += weight;
  tally->self += is_self ? weight : 0;
}

gboolean
sp_tallies_is_closure (SpTallies *self, const char *name)
{
  gpointer is_closure;

  if (!g_hash_table_lookup_extended (self->closures, name, NULL, &is_closure))
    {
      g_auto (GStrv) hosts = sp_list_closure_hosts (name);

      is_closure = GINT_TO_POINTER (g_strv_contains ((const char *const *) hosts, self->bare_name));
      g_hash_table_insert (self->closures, (gpointer) name, is_closure);
    }

  return GPOINTER_TO_INT (is_closure);
}

/* A frame whose line gets the cost of a stack. */
typedef struct
{
  const SpDocumentFrame *frame;
  gboolean is_self;
} Charge;

static SpLineTally *
charge_line (Walk *walk, Charge charge, gint64 weight)
{
  SpLineTally *line = sp_tallies_add_line (walk->tallies, charge.frame->file, charge.frame->line);
  SpFileTally *file;

  if (line == NULL)
    {
      walk->has_weight_without_line = TRUE;
      return NULL;
    }

  file = g_hash_table_lookup (walk->tallies->files, charge.frame->file);
  count (&line->tally, walk, weight, charge.is_self);
  count (&file->tally, walk, weight, charge.is_self);
  return line;
}

/* Each call of the function is charged to one line. That is a line of its innermost closure, if the
 * stack goes on into one. An iterator chain would otherwise have all its cost on its last line.
 */
static gboolean
count_stack (const SpWeightedStack *stack, gpointer data)
{
  Walk *walk = data;
  SpDocument *document = sp_callgraph_get_document (walk->callgraph);
  gboolean is_running = TRUE; /* no call lies between this frame and the innermost */
  gboolean is_self = TRUE;    /* nothing does, except for inlined code of libraries */
  Charge closure = { NULL };

  sp_callgraph_read_stack (walk->callgraph, stack->stack, walk->frames);
  walk->n_stacks++;

  for (guint i = walk->frames->len; i > 0; i--)
    {
      const SpDocumentFrame *frame =
          sp_document_get_frame (document, g_array_index (walk->frames, guint32, i - 1));

      if (frame->function == walk->function)
        {
          SpLineTally *line = charge_line (
              walk, closure.frame != NULL ? closure : (Charge){ frame, is_self }, stack->weight);

          if (frame->offset != 0)
            count (&add_offset (walk->tallies, frame->offset, line)->tally, walk, stack->weight,
                   is_running);
          closure.frame = NULL;
          is_self = FALSE;
        }
      else if (closure.frame == NULL && frame->line != 0 &&
               sp_tallies_is_closure (walk->tallies,
                                      sp_document_get_function (document, frame->function)->name))
        closure = (Charge){ frame, is_self };

      is_running &= frame->inlined;
      is_self &= frame->inlined && walk->is_own &&
                 !sp_document_is_own_function (document, frame->function);
    }

  return !g_cancellable_is_cancelled (walk->cancellable);
}

static void
explain_missing_lines (const SpTallies *tallies)
{
  if (g_hash_table_size (tallies->files) == 0)
    sp_annotation_add_notice (tallies->annotation,
                              "The profile has no source lines for %s. They come from debug info: "
                              "build with -g, or install the debug package. If it is there "
                              "already, `sysprof-cli symbolize` adds the lines.",
                              tallies->function->name);
  else
    sp_annotation_add_notice (tallies->annotation,
                              "Some of the cost is in instructions that have no source line.");
}

void
sp_tallies_init (SpTallies *self, SpAnnotation *annotation, const SpDocumentFunction *function)
{
  self->annotation = annotation;
  self->function = function;
  self->bare_name = sp_shorten_name (function->name, SP_SHORTENING_BARE);
  self->closures = g_hash_table_new (NULL, NULL);
  self->files = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, file_tally_free);
  self->offsets = g_tree_new_full (compare_offsets, NULL, g_free, NULL);
}

void
sp_tallies_clear (SpTallies *self)
{
  g_clear_pointer (&self->bare_name, g_free);
  g_clear_pointer (&self->closures, g_hash_table_unref);
  g_clear_pointer (&self->files, g_hash_table_unref);
  g_clear_pointer (&self->offsets, g_tree_unref);
}

gboolean
sp_tallies_add_stacks (SpTallies *self,
                       SpCallgraph *callgraph,
                       guint32 function,
                       GCancellable *cancellable)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  gboolean is_own = sp_document_is_own_function (sp_callgraph_get_document (callgraph), function);
  Walk walk = { self, callgraph, function, cancellable, frames, is_own };

  if (!sp_callgraph_foreach_stack (callgraph, SP_GROUPING_STACK, count_stack, &walk))
    return FALSE;

  if (walk.has_weight_without_line)
    explain_missing_lines (self);

  return TRUE;
}
