/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/collector.h"
#include "formats/store/sp-store-private.h"

typedef struct
{
  Job *work;
  SpScheduler *scheduler;
  GAsyncResult *result;
} Fixture;

static void
set_up (Fixture *self, gconstpointer unused)
{
  g_autoptr (SpRecordOptions) options =
      g_object_new (SP_TYPE_RECORD_OPTIONS, "off-cpu", FALSE, NULL);

  collector_reset ();
  self->work = start_work ("shares");
  sp_record_options_add_pid (options, self->work->pid);
  self->scheduler = sp_scheduler_new ("s", options, NULL);
  g_object_set (self->scheduler, "window", 0.05, "interval", 0.01, NULL);
}

static void
settle (Fixture *self)
{
  while (sp_scheduler_get_is_busy (self->scheduler))
    g_main_context_iteration (NULL, TRUE);
  while (g_main_context_iteration (NULL, FALSE))
    continue;
}

static void
tear_down (Fixture *self, gconstpointer unused)
{
  settle (self);
  g_clear_object (&self->result);

  /* A worker thread may hold its task for a moment longer. */
  while (G_OBJECT (self->scheduler)->ref_count > 1)
    g_main_context_iteration (NULL, FALSE);
  g_assert_finalize_object (self->scheduler);
  job_free (self->work);
}

static void
keep_result (GObject *object, GAsyncResult *result, gpointer user_data)
{
  g_set_object (&((Fixture *) user_data)->result, result);
}

static int
process (Fixture *self, GError **error)
{
  sp_scheduler_process (self->scheduler, NULL, keep_result, self);
  settle (self);
  return sp_scheduler_process_finish (self->scheduler, self->result, error);
}

static gboolean
shoot (Fixture *self, const char *tag, GError **error)
{
  sp_scheduler_one_shot (self->scheduler, tag, NULL, keep_result, self);
  settle (self);
  return sp_scheduler_one_shot_finish (self->scheduler, self->result, error);
}

static gint64
read_ms (clockid_t clock)
{
  struct timespec now;

  g_assert_no_errno (clock_gettime (clock, &now));
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Runs the main loop while the workload uses @ms of CPU time, however long that takes. */
static void
await_work (Fixture *self, gint64 ms)
{
  clockid_t clock;
  gint64 end;

  g_assert_cmpint (clock_getcpuclockid (self->work->pid, &clock), ==, 0);
  end = read_ms (clock) + ms;
  while (read_ms (clock) < end)
    g_main_context_iteration (NULL, TRUE);
}

static void
test_schedule_and_terminate (Fixture *self, gconstpointer unused)
{
  g_autoptr (GError) twice = NULL, nothing = NULL;
  g_autoptr (GPtrArray) entries = NULL;

  g_assert_cmpstr (sp_scheduler_get_sampler (self->scheduler), ==, "perf");
  g_assert_false (sp_scheduler_terminate_periodic (self->scheduler, &nothing));
  g_assert_error (nothing, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED);

  /* Were termination to wait for the window, this would take an hour. */
  g_object_set (self->scheduler, "window", 3600.0, "interval", 7200.0, NULL);
  g_assert_true (sp_scheduler_schedule_periodic (self->scheduler, NULL));
  g_assert_false (sp_scheduler_schedule_periodic (self->scheduler, &twice));
  g_assert_error (twice, G_IO_ERROR, G_IO_ERROR_PENDING);

  for (guint i = 0; i < 10; i++)
    g_main_context_iteration (NULL, TRUE);
  g_assert_true (sp_scheduler_terminate_periodic (self->scheduler, NULL));
  settle (self);

  entries = list_store ();
  g_assert_cmpuint (entries->len, ==, 1);
  g_assert_false (sp_scheduler_get_is_scheduled (self->scheduler));
}

static void
count_up (guint *count)
{
  ++*count;
}

static void
test_collections_never_overlap (Fixture *self, gconstpointer unused)
{
  SpStore *store = sp_scheduler_get_store (self->scheduler);
  g_autoptr (GPtrArray) entries = NULL;
  gint64 end = 0;
  guint n_collected = 0, n_tagged = 0;

  g_signal_connect_swapped (self->scheduler, "collected", G_CALLBACK (count_up), &n_collected);
  sp_scheduler_schedule_periodic (self->scheduler, NULL);
  sp_scheduler_one_shot (self->scheduler, "one", NULL, NULL, NULL);
  sp_scheduler_one_shot (self->scheduler, "two/../ä b", NULL, NULL, NULL);
  while (n_collected < 5)
    g_main_context_iteration (NULL, TRUE);
  sp_scheduler_terminate_periodic (self->scheduler, NULL);
  settle (self);

  entries = list_store ();
  for (guint i = 0; i < entries->len; i++)
    {
      SpStoreEntry *entry = entries->pdata[i];
      g_autoptr (SpDocument) raw = sp_store_load (store, entry, NULL, NULL);

      g_assert_true (entry->is_raw);
      g_assert_cmpint (sp_document_get_clock_start (raw), >=, end);
      end = sp_document_get_clock_start (raw) + sp_document_get_duration (raw);
      if (entry->tag != NULL)
        g_assert_cmpstr (entry->tag, ==, n_tagged++ == 0 ? "one" : "two/../ä b");
    }
  g_assert_cmpuint (n_tagged, ==, 2);
}

static void
test_profile_equals_its_raw_capture (Fixture *self, gconstpointer unused)
{
  g_autofree char *before = NULL, *after = NULL;
  g_autoptr (GPtrArray) raws = NULL, profiles = NULL;

  /* The ratio of the sizes grows with the number of samples, so the work ends the window. */
  g_object_set (self->scheduler, "window", 3600.0, "interval", 7200.0, NULL);
  g_assert_true (sp_scheduler_schedule_periodic (self->scheduler, NULL));
  await_work (self, 1000);
  g_assert_true (sp_scheduler_terminate_periodic (self->scheduler, NULL));
  settle (self);
  before = sp_test_output ("sysprof-cli export s/*.trace --format folded");
  raws = list_store ();

  g_assert_cmpint (process (self, NULL), ==, 1);
  after = sp_test_output ("sysprof-cli export s/*.syscap.zst --format folded");
  profiles = list_store ();

  g_assert_cmpstr (after, ==, before);
  g_assert_cmpuint (profiles->len, ==, 1);
  g_assert_cmpuint (((SpStoreEntry *) profiles->pdata[0])->size, <,
                    ((SpStoreEntry *) raws->pdata[0])->size / 2);
  g_assert_cmpint (process (self, NULL), ==, 0);
}

static void
test_raw_capture_stays_until_its_profile_is_written (Fixture *self, gconstpointer unused)
{
  g_autoptr (GError) error = NULL;

  g_assert_true (shoot (self, "t", NULL));
  sp_test_sh ("mkdir s/sysprof-store.partial");
  g_assert_cmpint (process (self, &error), ==, -1);
  sp_test_sh ("ls s/*.trace && ! ls s/*.zst 2>&1 && rmdir s/sysprof-store.partial");
  g_assert_cmpint (process (self, NULL), ==, 1);
}

static void
test_has_one_writer (Fixture *self, gconstpointer unused)
{
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();
  g_autoptr (GError) busy = NULL, later = NULL, empty = NULL;

  g_assert_null (sp_scheduler_new ("s", options, &busy));
  g_assert_error (busy, G_IO_ERROR, G_IO_ERROR_BUSY);

  sp_test_sh ("mkdir -p later && echo 'sysprof-sp store 2' > later/sysprof-store");
  g_assert_null (sp_scheduler_new ("later", options, &later));
  sp_assert_contains (later->message, "later version");
  sp_test_sh ("[ \"$(cat later/*)\" = 'sysprof-sp store 2' ]");

  g_assert_false (shoot (self, "", &empty));
  g_assert_error (empty, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT);
}

static void
test_file_names (void)
{
  static const char *const foreign[] = {
    "notes.syscap.zst",
    "1-2-3-0123456789abcdef.trace",
    "0000000001-2-3-0123456789abcde.trace",
    "0000000001-2-3-0123456789abcdef-a b.trace",
    "0000000001-2-3-0123456789abcdef.syscap.zst.bak",
  };
  g_autoptr (SpStoreEntry) entry = (SpStoreEntry *) sp_store_file_parse_name (
      "0000000007-1900000000000000-55-0123456789abcdef-a%20b-c.syscap.zst");

  g_assert_cmpuint (entry->serial, ==, 7);
  g_assert_cmpint (entry->start, ==, 1900000000000000);
  g_assert_cmpstr (entry->tag, ==, "a b-c");
  for (guint i = 0; i < G_N_ELEMENTS (foreign); i++)
    g_assert_null (sp_store_file_parse_name (foreign[i]));
}

#define ADD(path, test) g_test_add ("/scheduler/" path, Fixture, NULL, set_up, test, tear_down)

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  ADD ("schedule-and-terminate", test_schedule_and_terminate);
  ADD ("collections-never-overlap", test_collections_never_overlap);
  ADD ("profile-equals-its-raw-capture", test_profile_equals_its_raw_capture);
  ADD ("raw-capture-stays-until-its-profile-is-written",
       test_raw_capture_stays_until_its_profile_is_written);
  ADD ("has-one-writer", test_has_one_writer);
  g_test_add_func ("/scheduler/file-names", test_file_names);
  return g_test_run ();
}
