/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "scenario.h"

#include "document/sp-document-private.h"
#include "support/sp-test-document.h"

#define MS 1000000

typedef struct
{
  SpDocumentBuilder *builder;
  SpIdMap processes;
  SpIdMap threads;
  guint32 process;
  guint32 cpu;
  guint32 off_cpu;
  guint32 wall;
  gint64 end;
} Parser;

static int
parse_id (const char *word)
{
  return (int) g_ascii_strtoll (word, NULL, 10);
}

static gint64
parse_time (const char *word)
{
  return (gint64) (g_ascii_strtod (word, NULL) * MS);
}

static guint32
parse_stack (Parser *self, const char *word)
{
  g_auto (GStrv) names = g_strsplit (word, ";", 0);
  guint32 frames[16];
  guint n = 0;

  for (; names[n] != NULL; n++)
    {
      const char *name = g_strdelimit (names[n], "~", ' ');
      guint32 module = SP_MODULE_NONE;

      if (g_str_has_prefix (name, "lib_") || g_str_has_prefix (name, "pthread_"))
        module = sp_document_builder_add_module (self->builder, "/usr/lib/libc.so.6", NULL,
                                                 SP_CODE_KIND_LIBRARY);
      else if (name[0] != '[')
        module =
            sp_document_builder_add_module (self->builder, "/srv/app", NULL, SP_CODE_KIND_PROGRAM);

      frames[n] = sp_document_builder_add_frame (
          self->builder, sp_document_builder_add_function (self->builder, module, name, NULL), NULL,
          0, 0, FALSE);
    }

  return sp_document_builder_add_stack (self->builder, frames, n);
}

static void
parse_process (Parser *self, char **words)
{
  guint32 parent =
      words[5] != NULL ? sp_id_map_lookup (&self->processes, parse_id (words[5])) : SP_NO_ID;

  self->process =
      sp_document_builder_add_process (self->builder, parse_id (words[1]), words[2], words[2],
                                       parent, parse_time (words[3]), parse_time (words[4]));
  self->end = MAX (self->end, parse_time (words[4]));
  sp_id_map_insert (&self->processes, parse_id (words[1]), self->process);
  sp_id_map_insert (&self->builder->wait_facts->pids, parse_id (words[1]), 0);
}

static void
parse_observation (Parser *self, int tid, gint64 time, char **words)
{
  SpWaitFact fact = { time, tid, SP_FACT_OBSERVATION, SP_NO_ID, { .name = "" } };
  SpObservation *seen = &fact.observation;

  while (!g_str_has_prefix (sp_wait_cause_to_string (seen->cause), words[0]))
    seen->cause++;

  if (words[1] != NULL && !g_str_equal (words[1], "-"))
    seen->name = sp_document_builder_intern (self->builder, words[1], NULL);
  for (guint i = 2; words[1] != NULL && words[i] != NULL; i++)
    seen->counterparts[seen->n_counterparts++] = parse_id (words[i]);

  seen->is_internal = seen->cause == SP_WAIT_CAUSE_LOCK || seen->cause == SP_WAIT_CAUSE_CONDITION;
  seen->address = seen->is_internal ? 8 * (guint64) g_str_hash (seen->name) : 0;
  g_array_append_val (self->builder->wait_facts->facts, fact);
}

static void
parse_span (Parser *self, char **words)
{
  int tid = parse_id (words[0]);
  gint64 from = parse_time (words[1]), to = parse_time (words[2]);
  guint32 stack = parse_stack (self, words[4]), thread = sp_id_map_lookup (&self->threads, tid);

  if (thread == SP_ID_NONE)
    sp_id_map_insert (&self->threads, tid,
                      thread =
                          sp_document_builder_add_thread (self->builder, self->process, tid, NULL));

  sp_document_builder_add_span (self->builder, self->wall, from, to - from, thread, stack, FALSE);
  if (g_str_equal (words[3], "run"))
    sp_document_builder_add_row (self->builder, self->cpu, from, thread, stack, (to - from) / MS);
  else
    sp_document_builder_add_span (self->builder, self->off_cpu, from, to - from, thread, stack,
                                  FALSE);

  for (gint64 time = from + MS / 2; words[5] != NULL && time < to; time += MS)
    parse_observation (self, tid, time, words + 5);
}

static void
parse_line (Parser *self, const char *line, GHashTable *metadata)
{
  g_auto (GStrv) words = g_strsplit (line, " ", 0);

  if (g_str_equal (words[0], "set"))
    g_hash_table_insert (metadata, g_strdup (words[1]), g_strdup (words[2]));
  else if (g_str_equal (words[0], "run"))
    sp_document_builder_add_run (self->builder,
                                 (SpRunFrame){ parse_time (words[1]),
                                               parse_time (words[2]) - parse_time (words[1]),
                                               SP_RUN_ENDING_EXIT });
  else if (g_str_equal (words[0], "process"))
    parse_process (self, words);
  else if (g_str_equal (words[2], "wakes"))
    g_array_append_vals (
        self->builder->wait_facts->facts,
        &(SpWaitFact){
            parse_time (words[1]),
            parse_id (words[0]),
            SP_FACT_WAKEUP,
            parse_stack (self, words[4]),
            { .name = "", .n_counterparts = 1, .counterparts = { parse_id (words[3]) } } },
        1);
  else if (g_str_equal (words[2], "queued"))
    g_array_append_vals (self->builder->wait_facts->facts,
                         &(SpWaitFact){ parse_time (words[1]), parse_id (words[0]),
                                        SP_FACT_QUEUE_TIME, .queue_time = parse_time (words[3]) },
                         1);
  else
    parse_span (self, words);
}

static void
add_metadata (gpointer key, gpointer value, gpointer builder)
{
  sp_document_builder_add_metadata (builder, key, value);
}

SpDocument *
scenario_load (const char *text)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("syscap");
  g_autoptr (GHashTable) metadata = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autofree char *whole = g_strconcat ("set target command\nset waits timed\n", text, NULL);
  g_auto (GStrv) lines = g_strsplit (whole, "\n", 0);
  g_autoptr (GError) error = NULL;
  Parser self = { builder };
  SpDocument *document;

  builder->wait_facts = g_new0 (SpWaitFacts, 1);
  builder->wait_facts->facts = g_array_new (FALSE, FALSE, sizeof (SpWaitFact));
  self.cpu = sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, MS);
  self.off_cpu = sp_document_builder_add_metric (builder, "off-cpu", SP_UNIT_NANOSECONDS, 1);
  self.wall = sp_document_builder_add_metric (builder, "wall", SP_UNIT_NANOSECONDS, 1);

  for (char **line = lines; *line != NULL; line++)
    if (**line != 0)
      parse_line (&self, *line, metadata);

  g_hash_table_foreach (metadata, add_metadata, builder);
  sp_document_builder_set_span (builder, 0, self.end + MS);
  document = sp_document_builder_finish (builder, NULL, &error);
  g_assert_no_error (error);

  sp_id_map_clear (&self.processes);
  sp_id_map_clear (&self.threads);
  return document;
}

char *
scenario_fold (SpDocument *document, const char *metric, int tid)
{
  g_autoptr (GRegex) millions = g_regex_new ("000000$", G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autofree char *folded = NULL;

  sp_query_set_metric (query, metric);
  if (tid != 0)
    sp_query_add_number (query, SP_FILTER_KIND_TID, tid);

  folded = sp_test_document_fold (document, query);
  return g_regex_replace_literal (millions, folded, -1, 0, "", 0, NULL);
}
