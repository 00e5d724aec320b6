/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-limits.h"
#include "formats/pprof/sp-pprof-locations-private.h"
#include "formats/pprof/sp-pprof-measures-private.h"
#include "formats/sp-format-private.h"

typedef struct
{
  SpPprofFile *file;
  SpDocumentBuilder *builder;
  SpPprofLocations *locations;
  GArray *stack;
  GHashTable *processes; /* pid and name → id + 1 */
  GHashTable *threads;   /* process, tid and name → id + 1 */
} Reader;

/* A sample that lacks a location is left out, since what remains would be a false stack. */
static guint32
read_stack (Reader *self, const SpPprof__Sample *sample)
{
  g_array_set_size (self->stack, 0);

  for (gsize i = sample->n_location_ids; i > 0 && self->stack->len <= SP_MAX_STACK_DEPTH; i--)
    if (!sp_pprof_locations_append (self->locations, sample->location_ids[i - 1], self->stack))
      return SP_NO_ID;

  return sp_document_builder_add_stack (self->builder, (guint32 *) self->stack->data,
                                        self->stack->len);
}

/* @keys lists the names that different writers use for the same label. */
static const SpPprof__Label *
find_label (Reader *self, const SpPprof__Sample *sample, const char *const *keys)
{
  for (gsize i = 0; i < sample->n_labels; i++)
    {
      const char *key = sp_pprof_file_get_string (self->file, sample->labels[i]->key_index);

      if (key != NULL && g_strv_contains (keys, key))
        return sample->labels[i];
    }

  return NULL;
}

#define FIND_LABEL(self, sample, ...) \
  find_label (self, sample, (const char *const[]){ __VA_ARGS__, NULL })

static const char *
get_label_text (Reader *self, const SpPprof__Label *label)
{
  return label != NULL ? sp_pprof_file_get_string (self->file, label->text_index) : NULL;
}

static int
get_label_id (Reader *self, const SpPprof__Label *label)
{
  const char *text = get_label_text (self, label);
  gint64 number = text != NULL    ? g_ascii_strtoll (text, NULL, 10)
                  : label != NULL ? label->number
                                  : 0;

  return number > 0 && number <= G_MAXINT ? number : 0;
}

static guint32
get_process (Reader *self, int pid, const char *label)
{
  const char *program = label != NULL ? label : sp_pprof_locations_get_program (self->locations);
  const char *name = program != NULL ? program : SP_NO_PROCESS_NAME;
  g_autofree char *key = g_strdup_printf ("%d %s", pid, name);
  guint32 id = GPOINTER_TO_UINT (g_hash_table_lookup (self->processes, key));

  if (id == 0)
    {
      id = 1 + sp_document_builder_add_process (self->builder, pid, name, NULL, SP_NO_ID,
                                                G_MININT64, G_MAXINT64);
      g_hash_table_insert (self->processes, g_steal_pointer (&key), GUINT_TO_POINTER (id));
    }

  return id - 1;
}

static guint32
read_thread (Reader *self, const SpPprof__Sample *sample)
{
  const char *program = get_label_text (self, FIND_LABEL (self, sample, "process", "comm"));
  const char *name =
      get_label_text (self, FIND_LABEL (self, sample, "thread", "thread_name", "thread_comm"));
  int tid = get_label_id (self, FIND_LABEL (self, sample, "tid", "thread_id"));
  guint32 process =
      get_process (self, get_label_id (self, FIND_LABEL (self, sample, "pid")), program);
  g_autofree char *key = g_strdup_printf ("%u %d %s", process, tid, name != NULL ? name : "");
  guint32 id = GPOINTER_TO_UINT (g_hash_table_lookup (self->threads, key));

  if (id == 0)
    {
      id = 1 + sp_document_builder_add_thread (self->builder, process, tid, name);
      g_hash_table_insert (self->threads, g_steal_pointer (&key), GUINT_TO_POINTER (id));
    }

  return id - 1;
}

static gboolean
read_samples (Reader *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (SpPprofMeasures) measures = sp_pprof_measures_new (self->file, error);

  if (measures == NULL)
    return FALSE;

  for (guint i = 0; i < sp_pprof_file_get_length (self->file, SP_PPROF_SAMPLES); i++)
    {
      sp_pprof_auto SpPprof__Sample *sample =
          sp_pprof_file_unpack (self->file, SP_PPROF_SAMPLES, i);
      guint32 stack = sample != NULL ? read_stack (self, sample) : SP_NO_ID;

      if (!sp_document_builder_check (self->builder, error) ||
          g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;

      if (stack != SP_NO_ID && !sp_pprof_measures_add_sample (
                                   measures, sample, read_thread (self, sample), stack, error))
        return FALSE;
    }

  sp_pprof_measures_finish (measures, self->builder);
  return TRUE;
}

static SpDocument *
read_document (Reader *self, GCancellable *cancellable, GError **error)
{
  gint64 start = sp_pprof_file_get_number (self->file, SP_PPROF_START);
  gint64 duration = sp_pprof_file_get_number (self->file, SP_PPROF_DURATION);
  const char *comment = sp_pprof_file_get_string (
      self->file, sp_pprof_file_get_number (self->file, SP_PPROF_COMMENT));
  g_autoptr (GDateTime) date =
      start > 0 ? g_date_time_new_from_unix_utc (start / 1000000000) : NULL;

  if (!read_samples (self, cancellable, error))
    return NULL;

  if (sp_pprof_file_get_damage (self->file) != NULL)
    sp_document_builder_set_damage (self->builder, "%s", sp_pprof_file_get_damage (self->file));

  if (date != NULL)
    sp_document_builder_set_date (self->builder, date);

  if (g_strcmp0 (comment, SP_PPROF_WHOLE_COMMENT) == 0)
    sp_document_builder_add_run (self->builder,
                                 (SpRunFrame){ 0, MAX (duration, 0), SP_RUN_ENDING_EXIT });

  sp_document_builder_set_timeless (self->builder, MAX (duration, 0));
  return sp_document_builder_finish (self->builder, cancellable, error);
}

SpDocument *
sp_import_pprof (const SpImport *import, GError **error)
{
  g_autoptr (SpPprofFile) file = sp_pprof_file_read (import->input, error);
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("pprof");
  g_autoptr (GArray) stack = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GHashTable) processes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) threads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (SpPprofLocations) locations = NULL;
  SpDocument *document = NULL;

  if (file == NULL)
    return NULL;

  /* Most writers put the strings last. Without them, not even the units are known. */
  if (sp_pprof_file_get_length (file, SP_PPROF_STRINGS) == 0)
    {
      const char *damage = sp_pprof_file_get_damage (file);

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "%s, before any of its names",
                   damage != NULL ? damage : "it ends");
    }
  else
    {
      locations = sp_pprof_locations_new (file, builder, import->options, import->cancellable);
      document = read_document (&(Reader){ file, builder, locations, stack, processes, threads },
                                import->cancellable, error);
    }

  if (document == NULL)
    g_prefix_error (error, "cannot read %s: ", import->name);

  return document;
}
