/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "dialogs/sp-saving.h"

/* The app does not quit while one of these exists, so no file is left half written. */
typedef struct
{
  SpTab *tab;
  SpRun *run;
  SpSavedFunc func;
  GFile *file;

  /* For an export. */
  SpQuery *query;
  SpExportFormat format;
} Writing;

static void
writing_free (Writing *self)
{
  if (self->file != NULL)
    g_application_release (g_application_get_default ());
  g_clear_object (&self->file);
  g_clear_pointer (&self->query, sp_query_free);
  g_object_unref (self->run);
  g_object_unref (self->tab);
  g_free (self);
}

static void
writing_finish (Writing *self, const GError *error)
{
  g_autofree char *location = self->file != NULL ? g_file_get_parse_name (self->file) : NULL;
  GtkWidget *tab = GTK_WIDGET (self->tab);

  if (error != NULL && gtk_widget_get_root (tab) == NULL)
    g_printerr ("sysprof: %s\n", error->message);
  else if (error != NULL)
    sp_show_error (tab, self->query != NULL ? _("Could Not Export") : _("Could Not Save"), error);
  else if (location != NULL)
    {
      g_autofree char *name = g_path_get_basename (location);
      g_autofree char *text =
          g_strdup_printf (self->query != NULL ? _("Exported %s") : _("Saved %s"), name);

      sp_show_toast (tab, sp_compat_toast_new (text));
    }

  sp_tab_emit_changed (self->tab);
  if (self->func != NULL && gtk_widget_get_root (tab) != NULL)
    self->func (self->tab, location != NULL && error == NULL);
  writing_free (self);
}

static void
on_written (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;

  if (SP_IS_RUN (source))
    sp_run_finish (SP_RUN (source), result, &error);
  else
    sp_document_export_to_file_finish (SP_DOCUMENT (source), result, &error);
  writing_finish (data, error);
}

static void
on_file_chosen (GtkWidget *owner, GListModel *files, gpointer data)
{
  Writing *self = data;
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;

  if (files == NULL)
    {
      writing_finish (self, NULL);
      return;
    }

  self->file = g_list_model_get_item (files, 0);
  g_application_hold (g_application_get_default ());

  if ((path = g_strdup (sp_require_local_path (self->file, &error))) == NULL)
    writing_finish (self, error);
  else if (self->query == NULL)
    sp_run_save (self->run, self->file, on_written, self);
  else
    sp_document_export_to_file_async (self->run->document, self->query, self->format, path,
                                      SP_OUTPUT_FLAGS_OVERWRITE, NULL, on_written, self);
}

static void
writing_begin (SpTab *tab,
               SpRun *run,
               const SpQuery *query,
               SpExportFormat format,
               SpSavedFunc func)
{
  Writing *self = g_new (Writing, 1);
  gboolean is_part = query != NULL && format == SP_EXPORT_FORMAT_SYSCAP;
  /* Suggest another name when only part of the capture is exported. */
  g_autofree char *suffix =
      g_strconcat (is_part ? "-part" : "", sp_export_format_get_suffix (format), NULL);
  g_autofree char *name = sp_run_suggest_file_name (run, suffix);
  g_autoptr (GFile) folder =
      run->file != NULL ? g_file_get_parent (run->file) : g_file_new_for_path (".");

  *self = (Writing){ g_object_ref (tab), g_object_ref (run), func,
                     .query = query != NULL ? sp_query_copy (query) : NULL, .format = format };
  sp_compat_choose (
      GTK_WIDGET (tab),
      &(SpChooseRequest){ SP_CHOOSE_NEW_FILE, query != NULL
                          ? _("Export the Profile") : _("Save the Capture"), name, folder },
                          on_file_chosen, self);
}

void
sp_save_run (SpTab *tab, SpRun *run, SpSavedFunc func)
{
  writing_begin (tab, run, NULL, SP_EXPORT_FORMAT_SYSCAP, func);
}

void
sp_export_profile (SpTab *tab, SpExportFormat format)
{
  g_autoptr (SpQuery) query = sp_query_copy (sp_profile_view_get_query (sp_tab_get_view (tab)));

  /* A page lets its reader choose the metric. */
  if (format == SP_EXPORT_FORMAT_HTML)
    sp_query_set_metric (query, NULL);
  writing_begin (tab, sp_tab_get_run (tab), query, format, NULL);
}

gboolean
sp_needs_confirmation (SpTab *tab)
{
  return sp_tab_count_unsaved (tab) > 0;
}

/* The run that is shown if it is unsaved, or else the latest unsaved run. */
static SpRun *
next_unsaved (SpTab *tab)
{
  GPtrArray *runs = sp_tab_get_runs (tab);
  SpRun *run = sp_tab_get_run (tab);

  for (guint i = runs->len; i > 0 && (run == NULL || !sp_run_is_only_in_memory (run)); i--)
    run = runs->pdata[i - 1];
  return run;
}

static void
after_saving_one (SpTab *tab, gboolean saved)
{
  SpSavedFunc func = (SpSavedFunc) g_object_steal_data (G_OBJECT (tab), "closing-func");

  if (saved && sp_needs_confirmation (tab))
    sp_confirm_closing (tab, func);
  else
    func (tab, saved);
}

static void
on_answer (GtkWidget *owner, const char *response, gpointer func)
{
  SpTab *tab = SP_TAB (owner);

  if (g_str_equal (response, "save"))
    {
      g_object_set_data (G_OBJECT (tab), "closing-func", func);
      sp_save_run (tab, next_unsaved (tab), after_saving_one);
      return;
    }

  if (g_str_equal (response, "stop"))
    sp_tab_stop (tab);
  ((SpSavedFunc) func) (tab, g_str_equal (response, "discard"));
}

void
sp_confirm_closing (SpTab *tab, SpSavedFunc func)
{
  gboolean recording = sp_tab_is_recording (tab);
  guint n_unsaved = sp_tab_count_unsaved (tab);
  g_autofree char *name =
      recording || n_unsaved > 1 ? sp_tab_dup_title (tab) : sp_run_dup_name (next_unsaved (tab));
  g_autofree char *save_label = NULL;
  g_autofree char *body = NULL;
  const char *cancel = _("_Cancel");
  const char *discard = n_unsaved > 1 ? _("_Discard All") : _("_Discard");
  const char *save = _("_Save…");
  SpAlertResponse responses[] = {
    { "cancel", cancel },
    { "discard", discard, ADW_RESPONSE_DESTRUCTIVE },
    { "save", save, ADW_RESPONSE_SUGGESTED },
    { NULL },
  };

  if (recording)
    {
      responses[2] = (SpAlertResponse){ "stop", _("_Stop and Show"), ADW_RESPONSE_SUGGESTED };
      body =
          g_strdup_printf (_("“%s” is still being recorded. Closing loses the recording."), name);
    }
  else if (n_unsaved > 1)
    {
      save_label = g_strdup_printf (_("_Save Run %u…"), next_unsaved (tab)->number);
      responses[2].label = save_label;
      body =
          g_strdup_printf (ngettext ("%u run of “%s” is not saved, and will be lost.",
                                     "%u runs of “%s” are not saved, and will be lost.", n_unsaved),
                           n_unsaved, name);
    }
  else
    body = g_strdup_printf (_("The recording of “%s” is not saved, and will be lost."), name);

  sp_compat_alert (GTK_WIDGET (tab),
                   recording ? _("Discard the Recording?")
                             : _("Save the Recording?"), body, responses, on_answer, func);
}
