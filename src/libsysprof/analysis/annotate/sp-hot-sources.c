/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/annotate/sp-hot-sources-private.h"

#include "analysis/annotate/sp-line-costs.h"
#include "analysis/sp-own-code.h"
#include "base/sp-order-private.h"

#define MIN_HEAT 0.01
#define MAX_TOTAL_SIZE (4 << 20)

#define SOURCE_SUFFIXES                                                                           \
  "\\.(c|h|cc|hh|[ch](pp|xx|\\+\\+)|in[cl]|[it]pp|tcc|cuh?|s|asm|rs|go|py[xw]?|[mc]?js|tsx?|jsx|" \
  "java|kts?|scala|clj|groovy|rb|php|cs|swift|zig|d|f(90|95|03|08)?|vala|mm?|ml|hs|lua|p[lm]|jl|" \
  "nim|ad[bs]|pas|erl|exs?|dart|r|y|l)$"

typedef struct
{
  gint64 self;
  gint64 most_passing; /* the total of its heaviest line, if that is the user's own */
  gboolean is_own;
} Tally;

/* A library's file is hot only by its own cost, since every stack passes through start-up code. */
static void
measure_files (SpCallgraph *callgraph, GHashTable *sources)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  g_autoptr (GArray) lines = sp_callgraph_list_lines (callgraph, NULL, 0);
  g_autoptr (GHashTable) tallies = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  for (guint i = 0; i < lines->len; i++)
    {
      const SpLineCost *line = &g_array_index (lines, SpLineCost, i);
      Tally *tally = g_hash_table_lookup (tallies, line->file);
      SpHotSource *source = g_hash_table_lookup (sources, line->file);
      double heat;

      if (tally == NULL)
        g_hash_table_insert (tallies, (gpointer) line->file, tally = g_new0 (Tally, 1));
      tally->self += line->self;
      if (sp_document_is_own_function (document, line->function))
        *tally = (Tally){ tally->self, MAX (tally->most_passing, line->total), TRUE };

      heat = (double) MAX (tally->self, tally->most_passing) /
             (double) sp_callgraph_get_total (callgraph);
      if (line->file == NULL || heat < MIN_HEAT)
        continue;

      if (source == NULL)
        g_hash_table_insert (sources, (gpointer) line->file, source = g_new0 (SpHotSource, 1));
      *source =
          (SpHotSource){ line->file, MAX (source->heat, heat), source->is_own || tally->is_own };
    }
}

static int
compare_sources (gconstpointer a, gconstpointer b)
{
  const SpHotSource *first = a, *second = b;

  if (first->is_own != second->is_own)
    return first->is_own ? -1 : 1;
  return SP_ORDER (second->heat, first->heat) ?: strcmp (first->path, second->path);
}

/* A capture from elsewhere can name any file as its source, such as a private key. */
static const char *
find_objection (const SpHotSource *source, SpDocument *document, gsize room)
{
  gint64 recorded = sp_get_end_of_recording (document);

  if (!g_regex_match_simple (SOURCE_SUFFIXES, source->path, G_REGEX_CASELESS, 0) &&
      !g_str_has_prefix (source->text->text, "#!"))
    return "it does not look like source code";
  if (recorded != 0 && source->text->modified > recorded)
    return "it was changed after the recording";
  return strlen (source->text->text) > room ? "the source would take more than 4 MiB" : NULL;
}

static void
add_notice (GStrvBuilder *notices, const char *path, const char *objection)
{
  g_autofree char *text = objection != NULL
                              ? g_strdup_printf ("left out the source %s: %s", path, objection)
                              : g_strdup_printf ("included the source %s", path);

  g_strv_builder_add (notices, text);
}

static void
clear_source (gpointer source)
{
  sp_source_text_free (((SpHotSource *) source)->text);
}

GArray *
sp_list_hot_sources (GPtrArray *callgraphs, SpSymbolOptions *options, char ***notices)
{
  SpDocument *document = sp_callgraph_get_document (callgraphs->pdata[0]);
  g_autoptr (GHashTable) measured = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (SpSymbolOptions) defaults = sp_symbol_options_new ();
  g_autoptr (GStrvBuilder) sentences = g_strv_builder_new ();
  GArray *sources = g_array_new (FALSE, FALSE, sizeof (SpHotSource));
  g_autoptr (GList) hottest = NULL;
  gsize room = MAX_TOTAL_SIZE;

  g_array_set_clear_func (sources, clear_source);
  for (guint i = 0; i < callgraphs->len; i++)
    measure_files (callgraphs->pdata[i], measured);

  hottest = g_list_sort (g_hash_table_get_values (measured), compare_sources);
  for (const GList *item = hottest; item != NULL; item = item->next)
    {
      SpHotSource *source = item->data;
      g_autoptr (GError) error = NULL;
      const char *objection;

      source->text = sp_source_text_open (document, source->path, options ?: defaults, &error);
      objection = source->text != NULL ? find_objection (source, document, room) : error->message;
      if (objection == NULL || source->is_own)
        add_notice (sentences, source->path, objection);

      if (source->text != NULL && objection == NULL)
        {
          room -= strlen (source->text->text);
          g_array_append_vals (sources, source, 1);
        }
      else
        g_clear_pointer (&source->text, sp_source_text_free);
    }

  if (sources->len == 0)
    g_strv_builder_add (
        sentences,
        hottest != NULL
            ? "no source was included. If it has moved, give --source-map OLD=NEW"
            : "no source was included, since the hot code has no lines. Build it with -g");
  *notices = g_strv_builder_end (sentences);
  return sources;
}
