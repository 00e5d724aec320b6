/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/sp-export.h"

#include "analysis/annotate/sp-hot-sources-private.h"
#include "document/pages/sp-pages-private.h"
#include "formats/sp-format-private.h"

static const struct
{
  const char *name;
  const char *suffixes[4];
  gboolean is_text;
  void (*write) (SpCallgraph *callgraph, SpPrinter *out);
  /* Instead of @write, for a format that holds several metrics, and source. */
  gboolean (*export) (const SpExport *export, GError **error);
} formats[] = {
  [SP_EXPORT_FORMAT_FOLDED] = { "folded", { ".folded", ".collapsed" }, TRUE, sp_write_folded },
  [SP_EXPORT_FORMAT_SVG] = { "svg", { ".svg" }, TRUE, sp_write_svg },
  [SP_EXPORT_FORMAT_PPROF] = { "pprof",
                               { ".pb.gz", ".pprof", ".pprof.gz" },
                               FALSE,
                               sp_write_pprof },
  [SP_EXPORT_FORMAT_SPEEDSCOPE] = { "speedscope",
                                    { ".speedscope.json" },
                                    TRUE,
                                    sp_write_speedscope },
  [SP_EXPORT_FORMAT_CHROME] = { "chrome", { ".trace.json" }, TRUE, sp_write_chrome },
  [SP_EXPORT_FORMAT_SYSCAP] = { "syscap", { ".syscap" }, FALSE, NULL, sp_export_syscap },
  [SP_EXPORT_FORMAT_HTML] = { "html", { ".html", ".htm" }, TRUE, NULL, sp_export_html },
  [SP_EXPORT_FORMAT_FIREFOX] = { "firefox", { ".firefox.json" }, TRUE, sp_write_firefox },
};

#define IS_FORMAT(format) ((guint) (format) < G_N_ELEMENTS (formats))

const char *
sp_export_format_get_name (SpExportFormat format)
{
  return IS_FORMAT (format) ? formats[format].name : NULL;
}

const char *
sp_export_format_get_suffix (SpExportFormat format)
{
  g_return_val_if_fail (IS_FORMAT (format), NULL);

  return formats[format].suffixes[0];
}

gboolean
sp_export_format_is_text (SpExportFormat format)
{
  g_return_val_if_fail (IS_FORMAT (format), FALSE);

  return formats[format].is_text;
}

gboolean
sp_export_format_holds_source (SpExportFormat format)
{
  return IS_FORMAT (format) && formats[format].export != NULL;
}

gboolean
sp_export_format_from_name (const char *name, SpExportFormat *format, GError **error)
{
  g_autoptr (GString) known = NULL;
  g_autofree char *shown = NULL;

  g_return_val_if_fail (name != NULL && format != NULL, FALSE);

  known = g_string_new (NULL);

  for (SpExportFormat i = 0; IS_FORMAT (i); i++)
    {
      if (g_str_equal (name, formats[i].name))
        {
          *format = i;
          return TRUE;
        }

      g_string_append_printf (known, "%s%s", i > 0 ? ", " : "", formats[i].name);
    }

  shown = g_utf8_make_valid (name, -1);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               "unknown format “%s”. The formats are %s", shown, known->str);
  return FALSE;
}

gboolean
sp_export_format_from_path (const char *path, SpExportFormat *format)
{
  g_autofree char *name = NULL;

  g_return_val_if_fail (path != NULL && format != NULL, FALSE);

  name = g_ascii_strdown (path, strlen (path) - (g_str_has_suffix (path, ".zst") ? 4 : 0));

  for (SpExportFormat i = 0; IS_FORMAT (i); i++)
    for (const char *const *suffix = formats[i].suffixes; *suffix != NULL; suffix++)
      if (g_str_has_suffix (name, *suffix))
        {
          *format = i;
          return TRUE;
        }

  return FALSE;
}

const char *
sp_export_get_title (SpCallgraph *callgraph)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  const char *title = sp_document_lookup_metadata (document, "command");
  guint n_processes;
  const SpCost *processes = sp_callgraph_get_costs (callgraph, SP_COST_KIND_PROCESS, &n_processes);

  if (title == NULL && n_processes == 1)
    title = sp_document_get_process (document, processes[0].id)->name;

  return title != NULL && !g_str_equal (title, SP_NO_PROCESS_NAME) ? title : "Profile";
}

GPtrArray *
sp_export_run_queries (SpDocument *document,
                       const SpQuery *query,
                       gboolean every_metric,
                       GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (GPtrArray) callgraphs = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (SpQuery) copy = sp_query_copy (query);

  for (guint i = 0; i < (every_metric ? sp_document_get_n_metrics (document) : 1); i++)
    {
      SpCallgraph *callgraph;

      if (every_metric)
        sp_query_set_metric (copy, sp_document_get_metric (document, i)->name);
      if ((callgraph = sp_callgraph_new (document, copy, cancellable, error)) == NULL)
        return NULL;
      g_ptr_array_add (callgraphs, callgraph);
    }

  return g_steal_pointer (&callgraphs);
}

gboolean
sp_document_export_with_source (SpDocument *self,
                                const SpQuery *query,
                                SpExportFormat format,
                                SpSymbolOptions *options,
                                GOutputStream *stream,
                                char ***notices,
                                GCancellable *cancellable,
                                GError **error)
{
  g_autoptr (SpQuery) everything = sp_query_new ();
  SpExport export = { self, query ?: everything, stream, cancellable };
  g_autoptr (GPtrArray) callgraphs = NULL;
  g_autoptr (GArray) sources = NULL;

  g_return_val_if_fail (SP_IS_DOCUMENT (self), FALSE);
  g_return_val_if_fail (sp_export_format_holds_source (format), FALSE);
  g_return_val_if_fail (G_IS_OUTPUT_STREAM (stream) && notices != NULL, FALSE);

  *notices = NULL;
  callgraphs = sp_export_run_queries (
      self, export.query, sp_query_get_metric (export.query) == NULL, cancellable, error);
  if (callgraphs == NULL)
    return FALSE;

  export.sources = sources = sp_list_hot_sources (callgraphs, options, notices);
  return formats[format].export(&export, error);
}

gboolean
sp_document_export (SpDocument *self,
                    const SpQuery *query,
                    SpExportFormat format,
                    GOutputStream *stream,
                    GCancellable *cancellable,
                    GError **error)
{
  g_autoptr (SpCallgraph) callgraph = NULL;
  g_auto (SpPrinter) out = { 0 };

  g_return_val_if_fail (SP_IS_DOCUMENT (self), FALSE);
  g_return_val_if_fail (IS_FORMAT (format), FALSE);
  g_return_val_if_fail (G_IS_OUTPUT_STREAM (stream), FALSE);

  if (formats[format].export != NULL)
    {
      g_autoptr (SpQuery) everything = sp_query_new ();
      SpExport export = { self, query != NULL ? query : everything, stream, cancellable };

      return formats[format].export(&export, error);
    }

  callgraph = sp_callgraph_new (self, query, cancellable, error);
  if (callgraph == NULL)
    return FALSE;

  out = sp_printer_make (stream, cancellable);
  formats[format].write (callgraph, &out);
  return sp_printer_finish (&out, error) && sp_document_check_pages (self, error);
}

gboolean
sp_document_export_to_file (SpDocument *self,
                            const SpQuery *query,
                            SpExportFormat format,
                            const char *path,
                            SpOutputFlags flags,
                            GCancellable *cancellable,
                            GError **error)
{
  g_autoptr (SpOutputFile) file = sp_output_file_new (path, flags, error);

  return file != NULL &&
         sp_document_export (self, query, format, G_OUTPUT_STREAM (file), cancellable, error) &&
         sp_output_file_commit (file, cancellable, error);
}

typedef struct
{
  SpQuery *query;
  SpExportFormat format;
  char *path;
  SpOutputFlags flags;
} Request;

static void
request_free (gpointer data)
{
  Request *request = data;

  g_clear_pointer (&request->query, sp_query_free);
  g_free (request->path);
  g_free (request);
}

static void
run_request (GTask *task, gpointer document, gpointer data, GCancellable *cancellable)
{
  Request *request = data;
  GError *error = NULL;

  if (sp_document_export_to_file (document, request->query, request->format, request->path,
                                  request->flags, cancellable, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

void
sp_document_export_to_file_async (SpDocument *self,
                                  const SpQuery *query,
                                  SpExportFormat format,
                                  const char *path,
                                  SpOutputFlags flags,
                                  GCancellable *cancellable,
                                  GAsyncReadyCallback callback,
                                  gpointer user_data)
{
  g_autoptr (GTask) task = NULL;
  Request *request;

  g_return_if_fail (SP_IS_DOCUMENT (self));
  g_return_if_fail (IS_FORMAT (format));
  g_return_if_fail (path != NULL);

  request = g_new (Request, 1);
  *request =
      (Request){ query != NULL ? sp_query_copy (query) : NULL, format, g_strdup (path), flags };

  task = g_task_new (self, cancellable, callback, user_data);
  g_task_set_source_tag (task, sp_document_export_to_file_async);
  g_task_set_task_data (task, request, request_free);
  /* Once the file has been written, a late cancellation must not make the task report failure. */
  g_task_set_check_cancellable (task, FALSE);
  g_task_run_in_thread (task, run_request);
}

gboolean
sp_document_export_to_file_finish (SpDocument *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, self), FALSE);

  return g_task_propagate_boolean (G_TASK (result), error);
}
