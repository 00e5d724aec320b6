/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <errno.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runs/sp-choices.h"
#include "runs/sp-run.h"
#include "sp-settings.h"

G_DEFINE_FINAL_TYPE (SpRun, sp_run, G_TYPE_OBJECT)

SpRun *
sp_run_new_for_recipe (SpRecipe *recipe, guint number, guint n_repeats)
{
  SpRun *self = g_object_new (SP_TYPE_RUN, NULL);

  self->recipe = sp_recipe_ref (recipe);
  self->number = number;
  self->n_repeats = n_repeats;
  return self;
}

SpRun *
sp_run_new_for_entry (SpHistoryEntry *entry)
{
  SpRun *self = g_object_new (SP_TYPE_RUN, NULL);

  /* If it has not ended and nobody is recording it, it never will. */
  self->was_interrupted = !entry->has_ended && !sp_history_entry_is_in_use (entry);
  self->entry = g_object_ref (entry);
  sp_history_entry_hold (entry);

  for (;;)
    {
      g_autofree char *path = sp_history_entry_dup_capture_path (entry, self->captures->len, TRUE);
      SpCaptureReader *reader = sp_capture_reader_new (path);

      if (reader == NULL)
        break;
      g_ptr_array_add (self->captures, reader);
    }

  self->n_repeats = MAX (self->captures->len, 1);
  return self;
}

SpRun *
sp_run_new_for_file (GFile *file, SpSymbolOptions *symbols)
{
  SpRun *self = g_object_new (SP_TYPE_RUN, NULL);

  self->file = g_object_ref (file);
  g_set_object (&self->symbols, symbols);
  return self;
}

SpRun *
sp_run_new_for_windows (GFile *store,
                        const SpWindowChoice choices[2],
                        SpDiffSide side,
                        const char *name)
{
  SpRun *self = sp_run_new_for_file (store, NULL);

  self->side_name = g_strdup (name);
  self->side = side;
  for (guint i = 0; i < G_N_ELEMENTS (self->choices); i++)
    self->choices[i] =
        (SpWindowChoice){ choices[i].since, choices[i].until, g_strdup (choices[i].label) };
  return self;
}

gboolean
sp_run_has_own_name (SpRun *self)
{
  return self->file != NULL || (self->entry != NULL && self->entry->name[0] != '\0');
}

gboolean
sp_run_is_only_in_memory (SpRun *self)
{
  return self->file == NULL && self->entry == NULL;
}

GVariant *
sp_run_dup_choices (SpRun *self)
{
  if (self->recipe != NULL || self->entry != NULL)
    return g_variant_ref (self->recipe != NULL ? self->recipe->choices : self->entry->choices);
  return self->document != NULL && self->side_name == NULL
             ? sp_choices_from_document (self->document)
             : NULL;
}

char *
sp_run_dup_name (SpRun *self)
{
  g_autofree char *basename = NULL;

  if (self->side_name != NULL)
    return g_strdup (self->side_name);
  if (self->entry != NULL && self->entry->name[0] != '\0')
    return g_strdup (self->entry->name);
  if (self->file == NULL && self->recipe != NULL)
    return g_strdup (self->recipe->name);
  if (self->file == NULL && self->entry != NULL)
    return g_strdup (self->entry->title);

  basename = g_file_get_basename (self->file);
  return g_strdelimit (g_filename_display_name (basename != NULL ? basename : "?"), "\r\n", ' ');
}

char *
sp_run_dup_label (SpRun *self)
{
  if (sp_run_has_own_name (self) || self->recipe == NULL)
    return sp_run_dup_name (self);
  /* Translators: the name of a program, and which recording of it this is */
  return g_strdup_printf (_("%s, run %u"), self->recipe->name, self->number);
}

char *
sp_run_dup_summary (SpRun *self)
{
  g_autofree char *samples = NULL, *times = NULL;
  const SpDocumentMetric *metric;
  double seconds = 0;
  guint n_runs;

  if (self->document == NULL)
    return g_strdup ("");

  metric = sp_document_get_metric (self->document, 0);
  if (metric->unit == SP_UNIT_SAMPLES)
    samples = g_strdup_printf (ngettext ("%'lld sample", "%'lld samples", metric->total),
                               (long long) metric->total);
  else
    samples = g_strdup (metric->name);

  if (!sp_document_has_times (self->document))
    return g_steal_pointer (&samples);

  n_runs = sp_document_get_n_runs (self->document);
  times = n_runs > 1 ? g_strdup_printf ("%u × ", n_runs) : g_strdup ("");
  for (guint i = 0; i < n_runs; i++)
    seconds += (double) sp_document_get_run (self->document, i)->duration / 1e9 / n_runs;
  if (n_runs == 1)
    seconds = sp_document_get_duration (self->document) / 1e9;

  if (seconds < 1)
    /* Translators: nothing or "10 × ", milliseconds, then a number of samples */
    return g_strdup_printf (_("%s%.0f ms · %s"), times, seconds * 1000, samples);
  /* Translators: nothing or "10 × ", seconds, then a number of samples */
  return g_strdup_printf (_("%s%'.1f s · %s"), times, seconds, samples);
}

char *
sp_run_suggest_file_name (SpRun *self, const char *suffix)
{
  g_autofree char *name = g_strdelimit (sp_run_dup_name (self), "/", '-');
  g_autoptr (GRegex) known =
      g_regex_new ("(?<=.)(\\.(syscap|data|pprof|pb|folded|txt|gz|zst))+$", 0, 0, NULL);
  g_autofree char *stem = g_regex_replace_literal (known, name, -1, 0, "", 0, NULL);

  if (!sp_run_has_own_name (self) && self->number > 1)
    return g_strdup_printf ("%s-%u%s", stem, self->number, suffix);
  return g_strconcat (stem, suffix, NULL);
}

const char *
sp_require_local_path (GFile *file, GError **error)
{
  const char *path = g_file_peek_path (file);
  g_autofree char *name = g_file_get_parse_name (file);

  if (path == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 _("%s is not on this computer. Use a local or mounted folder."), name);
  return path;
}

SpSymbolOptions *
sp_run_dup_symbol_options (SpRun *self)
{
  g_autoptr (GVariant) choices =
      self->recipe != NULL || self->entry != NULL ? sp_run_dup_choices (self) : NULL;
  SpSymbolOptions *symbols = NULL;

  if (self->symbols == NULL && self->recipe != NULL && self->recipe->shares_streams)
    g_object_get (self->recipe->options, "symbol-options", &symbols, NULL);
  else
    g_set_object (&symbols, self->symbols);
  if (symbols != NULL)
    return symbols;

  symbols = sp_settings_create_symbol_options ();
  if (choices != NULL && sp_choices_get_text (choices, "host")[0] == '\0')
    sp_symbol_options_set_sysroot (symbols, NULL);
  return symbols;
}

static void
finish_loading (GTask *task, SpDocument *document, GError *error)
{
  SpRun *self = g_task_get_source_object (task);

  if (document != NULL)
    {
      g_set_object (&self->document, document);
      g_clear_error (&self->load_error);
      g_task_return_boolean (task, TRUE);
    }
  else
    {
      g_clear_error (&self->load_error);
      self->load_error = g_error_copy (error);
      g_task_return_error (task, g_error_copy (error));
    }
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (SpDocument) document = sp_document_new_from_file_finish (result, &error);

  finish_loading (task, document, error);
}

/* A path from which the library reads all of @fd. */
static char *
rewind_to_path (int fd)
{
  lseek (fd, 0, SEEK_SET);
  return g_strdup_printf ("/dev/fd/%d", fd);
}

/* Writes one capture that holds every repeat as a run. */
static gboolean
join_repeats (SpRun *self, GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  g_auto (GStrv) paths = g_new0 (char *, self->captures->len + 1);
  g_autoptr (SpSymbolOptions) symbols = sp_symbol_options_new ();

  for (guint i = 0; i < self->captures->len; i++)
    paths[i] = rewind_to_path (sp_capture_reader_get_fd (self->captures->pdata[i]));

  sp_symbol_options_set_debuginfod (symbols, FALSE);
  return sp_merge_captures ((const char *const *) paths, symbols, stream, NULL, cancellable, NULL,
                            NULL, error);
}

static void
load_repeats_in_thread (GTask *task, gpointer self, gpointer symbols, GCancellable *cancellable)
{
  int fd = memfd_create ("sysprof-runs", MFD_CLOEXEC);
  g_autofree char *path = NULL;
  g_autoptr (GOutputStream) stream = fd >= 0 ? g_unix_output_stream_new (fd, TRUE) : NULL;
  SpDocument *document = NULL;
  GError *error = NULL;

  if (stream == NULL)
    g_set_error (&error, G_IO_ERROR, G_IO_ERROR_FAILED,
                 _("The runs cannot be joined: %s"), g_strerror (errno));
  else if (join_repeats (self, stream, cancellable, &error))
    {
      path = rewind_to_path (fd);
      document = sp_document_new_from_file (path, symbols, cancellable, NULL, NULL, &error);
    }

  if (document != NULL)
    g_task_return_pointer (task, document, g_object_unref);
  else
    g_task_return_error (task, error);
}

static void
load_windows_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  SpRun *self = source;
  const SpWindowChoice *own = &self->choices[self->side],
                       *after = &self->choices[SP_DIFF_SIDE_AFTER];
  SpStoreFilter filter = { own->since, own->until, NULL, (const char *[]){ own->label, NULL } };
  SpStoreFilter except = { after->since, after->until, NULL,
                           (const char *[]){ after->label, NULL } };
  GError *error = NULL;
  g_autoptr (SpStore) store = sp_store_new (g_file_peek_path (self->file), &error);
  SpDocument *document = store != NULL
                             ? sp_store_select (store, &filter, own != after ? &except : NULL,
                                                cancellable, NULL, NULL, &error)
                             : NULL;

  if (document != NULL)
    g_task_return_pointer (task, document, g_object_unref);
  else
    g_task_return_error (task, error);
}

static void
on_loaded_in_thread (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (SpDocument) document = g_task_propagate_pointer (G_TASK (result), &error);

  finish_loading (task, document, error);
}

void
sp_run_load (SpRun *self,
             SpProgressFunc progress,
             gpointer progress_data,
             GCancellable *cancellable,
             GAsyncReadyCallback callback,
             gpointer data)
{
  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, data);
  g_autoptr (SpSymbolOptions) symbols = sp_run_dup_symbol_options (self);
  g_autoptr (GError) error = NULL;
  const char *path;

  if (self->captures->len > 1 || self->side_name != NULL)
    {
      g_autoptr (GTask) joining =
          g_task_new (self, cancellable, on_loaded_in_thread, g_steal_pointer (&task));

      g_task_set_task_data (joining, g_steal_pointer (&symbols), g_object_unref);
      g_task_run_in_thread (joining, self->side_name != NULL ? load_windows_in_thread
                                                             : load_repeats_in_thread);
    }
  else if (self->captures->len == 1)
    {
      g_autofree char *own = rewind_to_path (sp_capture_reader_get_fd (self->captures->pdata[0]));

      sp_document_new_from_file_async (own, symbols, cancellable, progress, progress_data, NULL,
                                       on_loaded, g_steal_pointer (&task));
    }
  else if (self->file == NULL)
    {
      g_set_error (&error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _("%s holds no capture that can be read."), self->entry->folder);
      finish_loading (task, NULL, error);
    }
  else if ((path = sp_require_local_path (self->file, &error)) != NULL)
    {
      sp_document_new_from_file_async (path, symbols, cancellable, progress, progress_data, NULL,
                                       on_loaded, g_steal_pointer (&task));
    }
  else
    finish_loading (task, NULL, error);
}

/* A recording is copied as it is, so it can be saved even if it could not be loaded. */
static gboolean
write_capture (SpRun *self, const char *path, GError **error)
{
  g_autoptr (SpOutputFile) output = NULL;

  if (self->captures->len == 0)
    return sp_document_export_to_file (self->document, NULL, SP_EXPORT_FORMAT_SYSCAP, path,
                                       SP_OUTPUT_FLAGS_OVERWRITE, NULL, error);

  if ((output = sp_output_file_new (path, SP_OUTPUT_FLAGS_OVERWRITE, error)) == NULL)
    return FALSE;

  if (self->captures->len > 1)
    return join_repeats (self, G_OUTPUT_STREAM (output), NULL, error) &&
           sp_output_file_commit (output, NULL, error);

  return sp_output_file_copy_fd (output, sp_capture_reader_get_fd (self->captures->pdata[0]), NULL,
                                 error) &&
         sp_output_file_commit (output, NULL, error);
}

static void
save_in_thread (GTask *task, gpointer source, gpointer file, GCancellable *cancellable)
{
  GError *error = NULL;
  const char *path = sp_require_local_path (file, &error);

  if (path != NULL && write_capture (source, path, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

void
sp_run_save (SpRun *self, GFile *file, GAsyncReadyCallback callback, gpointer data)
{
  g_autoptr (GTask) task = g_task_new (self, NULL, callback, data);

  g_task_set_task_data (task, g_object_ref (file), g_object_unref);
  g_task_run_in_thread (task, save_in_thread);
}

gboolean
sp_run_finish (SpRun *self, GAsyncResult *result, GError **error)
{
  GFile *saved_as = g_task_get_task_data (G_TASK (result));

  if (!g_task_propagate_boolean (G_TASK (result), error))
    return FALSE;

  if (saved_as != NULL)
    g_set_object (&self->file, saved_as);
  if (self->file != NULL)
    sp_settings_add_recent (self->file);
  return TRUE;
}

static void
sp_run_finalize (GObject *object)
{
  SpRun *self = SP_RUN (object);

  g_clear_object (&self->file);
  g_clear_object (&self->document);
  g_clear_object (&self->terminal);
  if (self->entry != NULL)
    sp_history_entry_release (self->entry);
  g_clear_object (&self->entry);
  g_clear_object (&self->symbols);
  g_free (self->side_name);
  for (guint i = 0; i < G_N_ELEMENTS (self->choices); i++)
    g_free (self->choices[i].label);
  g_clear_error (&self->load_error);
  g_clear_error (&self->failure);
  g_clear_pointer (&self->recipe, sp_recipe_unref);
  g_ptr_array_unref (self->captures);
  G_OBJECT_CLASS (sp_run_parent_class)->finalize (object);
}

static void
sp_run_class_init (SpRunClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_run_finalize;
}

static void
sp_run_init (SpRun *self)
{
  self->captures = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_capture_reader_unref);
}
