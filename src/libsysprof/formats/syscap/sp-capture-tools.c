/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/syscap/sp-capture-tools.h"
#include "formats/sp-format-private.h"
#include "formats/syscap/sp-capture-copy-private.h"
#include "process/sp-capture-secrets-private.h"

/* Wall clocks in captures are exact to the second. */
#define SAME_CLOCK_USEC (2 * G_USEC_PER_SEC)

/* The gap between two profiles that a merge puts one after the other. */
#define GAP_NS 1000000

#define MAX_NAMED_MODULES 5

static SpCaptureCopy *
get_copy (GPtrArray *copies, guint index)
{
  return copies->pdata[index];
}

/* Times are untrusted, so their sums may wrap. */
static gint64
shifted (const SpCaptureCopy *copy, gint64 time)
{
  return (guint64) time + copy->time_shift;
}

/* The times in a capture of several runs were shifted, and those of a format without a clock begin
 * at 0.
 */
static gboolean
has_machines_clock (const SpCaptureCopy *copy)
{
  return copy->runs->len <= 1 && copy->wall_usec > 0 && copy->start_time != 0;
}

static gboolean
ran_together (const SpCaptureCopy *a, const SpCaptureCopy *b)
{
  return has_machines_clock (a) && has_machines_clock (b) &&
         ABS ((a->wall_usec - a->start_time / 1000) - (b->wall_usec - b->start_time / 1000)) <
             SAME_CLOCK_USEC &&
         a->start_time < b->end_time && b->start_time < a->end_time;
}

/* Sets each copy's time shift, and the time range of the new capture. */
static void
arrange (GPtrArray *copies, SpCaptureWriter *writer)
{
  const SpCaptureCopy *earliest = get_copy (copies, 0);
  gint64 end = earliest->end_time;

  for (guint i = 1; i < copies->len; i++)
    {
      SpCaptureCopy *copy = get_copy (copies, i);

      copy->time_shift = (guint64) end + GAP_NS - copy->first_sample_time;
      for (guint j = i; j-- > 0;)
        if (ran_together (get_copy (copies, j), copy))
          copy->time_shift = get_copy (copies, j)->time_shift;

      end = MAX (end, shifted (copy, copy->end_time));
      if (shifted (copy, copy->start_time) < shifted (earliest, earliest->start_time))
        earliest = copy;
    }

  sp_capture_writer_set_time_range (writer, shifted (earliest, earliest->start_time), end);
  sp_capture_writer_set_wall_clock (writer, sp_capture_reader_get_wall_clock (earliest->reader));
}

/* The whole line "@key=..." of @lines, which may be NULL. */
static char *
dup_line (const char *lines, const char *key)
{
  gsize length = strcspn (key, "=\n");

  for (; lines != NULL && *lines != '\0';
       lines = strchr (lines, '\n') != NULL ? strchr (lines, '\n') + 1 : NULL)
    if (strncmp (lines, key, length) == 0 && lines[length] == '=')
      return g_strndup (lines, strcspn (lines, "\n"));

  return NULL;
}

/* Whether all recordings have the same value for @key, or with @if_known all that have one. */
static gboolean
agree_on (GPtrArray *copies, const char *key, gboolean if_known)
{
  g_autofree char *first = NULL;

  for (guint i = 0; i < copies->len; i++)
    {
      g_autofree char *line = dup_line (get_copy (copies, i)->recording, key);

      if (line == NULL ? !if_known : first != NULL && !g_str_equal (first, line))
        return FALSE;
      if (first == NULL)
        first = g_steal_pointer (&line);
    }

  return TRUE;
}

/* Samples of CPU time add up whichever clock took them, and so do those of an unknown event. */
static gboolean
check_events (GPtrArray *copies, GError **error)
{
  g_autofree char *first = NULL;

  for (guint i = 0; i < copies->len; i++)
    {
      g_autofree char *line = dup_line (get_copy (copies, i)->recording, "event");
      const char *event = line != NULL ? g_strchomp (line) + strlen ("event=") : NULL;

      if (event != NULL && sp_event_measures_cpu_time (event))
        event = "CPU time";

      if (event != NULL && first == NULL)
        first = g_strdup (event);
      else if (event != NULL && !g_str_equal (event, first))
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       "cannot merge samples of %s with samples of %s: they do not add up", first,
                       event);
          return FALSE;
        }
    }

  return TRUE;
}

/* A merge leaves secrets unmasked only if every one of its inputs was recorded with the option to
 * keep them.
 */
static void
settle_secrets (GPtrArray *copies)
{
  gboolean keep = TRUE;

  for (guint i = 0; i < copies->len; i++)
    keep &= sp_recording_value_keeps_secrets (get_copy (copies, i)->recording);

  for (guint i = 0; i < copies->len; i++)
    {
      SpCaptureCopy *copy = get_copy (copies, i);

      copy->keeps_secrets = keep;
      if (!keep && copy->recording != NULL)
        {
          g_autofree char *recording = copy->recording;

          copy->recording = sp_mask_metadata (SP_RECORDING_ID, recording);
        }
    }
}

static void
write_recording (GPtrArray *copies, SpCaptureWriter *writer)
{
  const SpCaptureCopy *first = get_copy (copies, 0);
  g_auto (GStrv) lines = g_strsplit (first->recording != NULL ? first->recording : "", "\n", -1);
  g_autoptr (GString) shared = g_string_new (NULL);

  for (guint i = 0; lines[i] != NULL; i++)
    if (agree_on (copies, lines[i], FALSE))
      g_string_append_printf (shared, "%s\n", lines[i]);

  sp_capture_writer_add_metadata (writer, first->start_time, -1, -1, SP_RECORDING_ID, shared->str);
}

static void
write_totals (GPtrArray *copies, SpCaptureWriter *writer)
{
  g_autofree char *totals = NULL;
  gboolean known = TRUE;
  guint64 sum = 0;

  for (guint i = 0; known && i < copies->len; i++)
    {
      g_autofree char *line = dup_line (get_copy (copies, i)->totals, "cpu-ns");

      known = line != NULL &&
              g_uint64_checked_add (&sum, sum, g_ascii_strtoull (strchr (line, '=') + 1, NULL, 10));
    }

  if (known)
    totals = g_strdup_printf ("cpu-ns=%" G_GUINT64_FORMAT "\n", sum);

  sp_capture_writer_add_metadata (writer, get_copy (copies, 0)->end_time, -1, -1, SP_TOTALS_ID,
                                  totals);
}

/* Gives @copy at least one run, with the times that it has in the new capture. */
static void
place_runs (SpCaptureCopy *copy)
{
  g_autofree char *target = dup_line (copy->recording, "target");
  g_autofree char *cpu_time = dup_line (copy->totals, "cpu-ns");
  SpRunFrame whole = {
    copy->start_time, (gint64) MIN ((guint64) copy->end_time - copy->start_time, G_MAXINT64),
    sp_run_ending_from_target (target != NULL ? strchr (target, '=') + 1 : NULL, cpu_time != NULL)
  };

  g_array_sort (copy->runs, sp_run_frame_compare);
  for (guint i = 0; i < copy->runs->len; i++)
    sp_run_frame_clip (&g_array_index (copy->runs, SpRunFrame, i), copy->start_time, G_MAXINT64);
  if (copy->runs->len == 0)
    g_array_append_val (copy->runs, whole);

  /* What was recorded before the command began must not go to the profile before it. */
  g_array_index (copy->runs, SpRunFrame, 0).start = copy->first_sample_time;
  for (guint i = 0; i < copy->runs->len; i++)
    {
      SpRunFrame *run = &g_array_index (copy->runs, SpRunFrame, i);

      run->start = shifted (copy, run->start);
    }
}

/* Each profile keeps its runs, except that those recorded together are parts of one. */
static void
write_runs (GPtrArray *copies, SpCaptureWriter *writer)
{
  for (guint i = 0; i < copies->len; i++)
    place_runs (get_copy (copies, i));

  for (guint i = copies->len; i-- > 0;)
    {
      const SpCaptureCopy *copy = get_copy (copies, i);
      const SpRunFrame *runs = (const SpRunFrame *) copy->runs->data;
      SpRunFrame *whole = NULL;

      for (guint j = i; j-- > 0 && whole == NULL;)
        if (ran_together (get_copy (copies, j), copy))
          whole = &g_array_index (get_copy (copies, j)->runs, SpRunFrame, 0);

      if (whole != NULL)
        *whole =
            (SpRunFrame){ MIN (whole->start, runs->start), MAX (whole->duration, runs->duration),
                          whole->ending == runs->ending ? runs->ending : SP_RUN_ENDING_CUT };
      for (guint j = 0; whole == NULL && j < copy->runs->len; j++)
        sp_run_frame_write (runs[j], writer);
    }
}

/* Adds a notice that is also true of the new capture, and so is stored in it. Takes @notice. */
static void
add_lasting_notice (const SpCaptureCopy *copy, GPtrArray *notices, char *notice)
{
  sp_capture_writer_add_log (copy->writer, shifted (copy, copy->start_time), -1, -1,
                             G_LOG_LEVEL_WARNING, SP_NOTICE_DOMAIN, notice);
  g_ptr_array_add (notices, notice);
}

static void
report_unnamed (const SpCaptureCopy *copy, GPtrArray *notices)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GString) list = g_string_new (NULL);

  for (guint32 id = 0; id < sp_symbolizer_get_n_locations (copy->symbolizer); id++)
    {
      const SpLocation *location = sp_symbolizer_get_location (copy->symbolizer, id);

      if (location->n_frames == 0 && location->module != NULL &&
          sp_symbolizer_get_module_status (copy->symbolizer, location->module) <
              SP_MODULE_STATUS_SYMBOLS &&
          g_hash_table_add (seen, (gpointer) location->module) &&
          g_hash_table_size (seen) <= MAX_NAMED_MODULES)
        {
          g_autofree char *name = location->module->kind == SP_MODULE_ANONYMOUS
                                      ? g_strdup ("JIT code")
                                      : g_filename_display_basename (location->module->path);

          g_string_append_printf (list, "%s%s", list->len > 0 ? ", " : "", name);
        }
    }

  if (g_hash_table_size (seen) > MAX_NAMED_MODULES)
    g_string_append_printf (list, " and %u more", g_hash_table_size (seen) - MAX_NAMED_MODULES);

  if (list->len > 0)
    g_ptr_array_add (notices, g_strdup_printf ("Names are still missing in %s.", list->str));
}

static void
report (const SpCaptureCopy *copy, gboolean merging, GPtrArray *notices)
{
  const char *const *own = sp_symbolizer_get_notices (copy->symbolizer);

  if (copy->damage != NULL)
    add_lasting_notice (
        copy, notices,
        g_strdup_printf ("Only what is whole of %s was kept: %s.", copy->name, copy->damage));
  else if (merging && copy->recording != NULL && copy->totals == NULL)
    add_lasting_notice (copy, notices,
                        g_strdup_printf ("The recording of %s was cut short.", copy->name));

  if (copy->has_other_blocks)
    add_lasting_notice (
        copy, notices,
        g_strdup_printf ("%s has data of a later version of this program, which was left out.",
                         copy->name));

  if (copy->replaced_ids)
    g_ptr_array_add (
        notices,
        g_strdup_printf (
            "Process and thread ids of %s that were taken have 10000000 added, or a multiple.",
            copy->name));

  for (guint i = 0; own[i] != NULL; i++)
    if (!g_ptr_array_find_with_equal_func (notices, own[i], g_str_equal, NULL))
      g_ptr_array_add (notices, g_strdup (own[i]));

  if (!merging)
    report_unnamed (copy, notices);
}

static gboolean
get_bundle_name (guint32 id,
                 const char **function,
                 const SpModule **module,
                 guint64 *function_offset,
                 gpointer user_data)
{
  GPtrArray *copies = user_data;
  guint index = copies->len - 1;
  const SpLocation *location;

  while (get_copy (copies, index)->first_location > id)
    index--;

  location = sp_symbolizer_get_location (get_copy (copies, index)->symbolizer,
                                         id - get_copy (copies, index)->first_location);
  *function = location->n_frames > 0 ? location->frames[location->n_frames - 1].function : NULL;
  *module = location->module;
  *function_offset = location->function_offset;
  return TRUE;
}

static gboolean
write_copies (GPtrArray *copies,
              gboolean merging,
              SpCaptureWriter *writer,
              const SpCopyContext *context,
              GPtrArray *notices,
              GError **error)
{
  g_autoptr (SpBundleWriter) bundle = sp_bundle_writer_new ();
  g_auto (SpIdMap) used_ids = { 0 };
  guint32 n_locations = 0;

  if (!check_events (copies, error))
    return FALSE;

  arrange (copies, writer);
  settle_secrets (copies);
  if (merging)
    {
      write_recording (copies, writer);
      write_runs (copies, writer);
    }

  for (guint i = 0; i < copies->len; i++)
    {
      SpCaptureCopy *copy = get_copy (copies, i);

      copy->writer = writer;
      copy->bundle = bundle;
      copy->first_location = n_locations;
      copy->used_ids = merging ? &used_ids : NULL;
      if (!sp_capture_copy_write (copy, context, error))
        return FALSE;

      n_locations += sp_symbolizer_get_n_locations (copy->symbolizer);
      report (copy, merging, notices);
    }

  if (!agree_on (copies, "period", TRUE) || !agree_on (copies, "period-ns", TRUE))
    add_lasting_notice (get_copy (copies, 0), notices,
                        g_strdup ("The merged profiles differ in their rate. Each sample "
                                  "counts as one, so shares across them are skewed."));

  if (merging)
    write_totals (copies, writer);
  sp_bundle_writer_write (bundle, writer, get_copy (copies, 0)->end_time, get_bundle_name, copies);

  for (guint i = 0; i < copies->len; i++)
    if (!sp_capture_copy_write_late (get_copy (copies, i), context, error))
      return FALSE;

  return TRUE;
}

static gboolean
rewrite (const char *const *paths,
         gboolean merging,
         const SpCopyContext *context,
         GOutputStream *stream,
         char ***notices_out,
         GError **error)
{
  g_autoptr (GPtrArray) copies =
      g_ptr_array_new_with_free_func ((GDestroyNotify) sp_capture_copy_free);
  g_autoptr (GPtrArray) notices = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (SpCaptureWriter) writer = NULL;
  g_autoptr (SpCaptureReader) reader = NULL;

  if (notices_out != NULL)
    *notices_out = NULL;

  for (guint i = 0; paths[i] != NULL; i++)
    {
      SpCaptureCopy *copy = sp_capture_copy_new (paths[i], context, notices, error);

      if (copy == NULL)
        return FALSE;

      sp_symbolizer_set_improve (copy->symbolizer, !merging);
      g_ptr_array_add (copies, copy);
    }

  if ((writer = sp_scratch_capture_new (error)) == NULL ||
      !write_copies (copies, merging, writer, context, notices, error) ||
      (reader = sp_scratch_capture_finish (writer, error)) == NULL ||
      !sp_copy_capture (sp_capture_reader_get_fd (reader), stream, context->cancellable, error))
    return FALSE;

  g_ptr_array_add (notices, NULL);
  if (notices_out != NULL)
    *notices_out = g_strdupv ((char **) notices->pdata);

  return TRUE;
}

gboolean
sp_symbolize_capture (const char *path,
                      SpSymbolOptions *options,
                      GOutputStream *stream,
                      char ***notices,
                      GCancellable *cancellable,
                      SpProgressFunc progress,
                      gpointer progress_data,
                      GError **error)
{
  SpCopyContext context = { options, progress, progress_data, cancellable };

  g_return_val_if_fail (path != NULL, FALSE);
  g_return_val_if_fail (G_IS_OUTPUT_STREAM (stream), FALSE);

  return rewrite ((const char *const[]){ path, NULL }, FALSE, &context, stream, notices, error);
}

gboolean
sp_merge_captures (const char *const *paths,
                   SpSymbolOptions *options,
                   GOutputStream *stream,
                   char ***notices,
                   GCancellable *cancellable,
                   SpProgressFunc progress,
                   gpointer progress_data,
                   GError **error)
{
  SpCopyContext context = { options, progress, progress_data, cancellable };

  g_return_val_if_fail (paths != NULL && paths[0] != NULL, FALSE);
  g_return_val_if_fail (G_IS_OUTPUT_STREAM (stream), FALSE);

  return rewrite (paths, TRUE, &context, stream, notices, error);
}
