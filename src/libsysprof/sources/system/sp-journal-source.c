/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib-unix.h>
#if HAVE_JOURNAL
#include <systemd/sd-journal.h>
#endif

#include "record/sp-source-private.h"
#include "record/sp-timer-private.h"
#include "sources/system/sp-journal-source.h"

/**
 * SpJournalSource:
 *
 * Records what is written to the systemd journal meanwhile, as far as the user may read it. Where
 * there is no journal it gives a notice and finishes.
 */
struct _SpJournalSource
{
  GObject parent_instance;

  SpCaptureWriter *writer;
  struct sd_journal *journal;
  GSource *watch;
  gint64 start_time;
};

static void source_iface_init (SpSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (SpJournalSource,
                               sp_journal_source,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE, source_iface_init))

#if HAVE_JOURNAL

static char *
dup_field (sd_journal *journal, const char *name)
{
  gsize size, skip = strlen (name) + 1;
  const void *data;

  return sd_journal_get_data (journal, name, &data, &size) >= 0 && size >= skip
             ? g_utf8_make_valid ((const char *) data + skip, size - skip)
             : NULL;
}

static void
copy_entries (SpJournalSource *self)
{
  static const GLogLevelFlags severities[] = {
    G_LOG_LEVEL_ERROR,   G_LOG_LEVEL_ERROR,   G_LOG_LEVEL_CRITICAL, G_LOG_LEVEL_WARNING,
    G_LOG_LEVEL_WARNING, G_LOG_LEVEL_MESSAGE, G_LOG_LEVEL_INFO,     G_LOG_LEVEL_DEBUG,
  };

  sd_journal_process (self->journal);
  while (sd_journal_next (self->journal) > 0)
    {
      g_autofree char *message = dup_field (self->journal, "MESSAGE");
      g_autofree char *priority = dup_field (self->journal, "PRIORITY");
      g_autofree char *program = dup_field (self->journal, "SYSLOG_IDENTIFIER");
      g_autofree char *text = NULL;
      guint level = priority != NULL ? g_ascii_digit_value (priority[0]) : 6;
      guint64 usec;

      /* With NULL for the boot id, sd_journal_get_monotonic_usec() fails for entries of other
       * boots, which skips them.
       */
      if (message == NULL || sd_journal_get_monotonic_usec (self->journal, &usec, NULL) < 0 ||
          (gint64) usec * 1000 < self->start_time)
        continue;

      text = program != NULL ? g_strconcat (program, ": ", message, NULL) : g_strdup (message);
      sp_capture_writer_add_log (self->writer, usec * 1000, -1, -1, severities[MIN (level, 7)],
                                 "System Log", text);
    }
}

static gboolean
on_journal_changed (int fd, GIOCondition condition, gpointer user_data)
{
  copy_entries (user_data);
  return G_SOURCE_CONTINUE;
}

/* Returns what is wrong, or NULL. */
static const char *
open_journal (SpJournalSource *self)
{
  int fd;

  if (sd_journal_open (&self->journal, SD_JOURNAL_LOCAL_ONLY) < 0 ||
      (fd = sd_journal_get_fd (self->journal)) < 0)
    return "it cannot be opened";
  if (sd_journal_seek_tail (self->journal) < 0 || sd_journal_previous (self->journal) <= 0)
    return "there is none that you may read";

  self->watch = g_unix_fd_source_new (fd, G_IO_IN);
  g_source_set_callback (self->watch, G_SOURCE_FUNC (on_journal_changed), self, NULL);
  g_source_attach (self->watch, g_main_context_get_thread_default ());
  return NULL;
}

static void
close_journal (SpJournalSource *self)
{
  if (self->watch != NULL)
    copy_entries (self);
  sp_timer_clear (&self->watch);
  g_clear_pointer (&self->journal, sd_journal_close);
}

#else

static const char *
open_journal (SpJournalSource *self)
{
  return "this build lacks libsystemd";
}

static void
close_journal (SpJournalSource *self)
{
}

#endif

static void
sp_journal_source_set_writer (SpSource *source, SpCaptureWriter *writer)
{
  SpJournalSource *self = SP_JOURNAL_SOURCE (source);

  g_clear_pointer (&self->writer, sp_capture_writer_unref);
  self->writer = sp_capture_writer_ref (writer);
}

static void
sp_journal_source_stop (SpSource *source)
{
  close_journal (SP_JOURNAL_SOURCE (source));
  sp_source_emit_finished (source);
}

static void
sp_journal_source_start (SpSource *source)
{
  SpJournalSource *self = SP_JOURNAL_SOURCE (source);
  const char *problem;

  self->start_time = sp_capture_current_time ();
  problem = open_journal (self);
  if (problem == NULL)
    return;

  if (sp_source_get_recording (source) != NULL)
    sp_recording_add_notice (sp_source_get_recording (source), "The journal is not recorded: %s",
                             problem);
  sp_journal_source_stop (source);
}

static void
source_iface_init (SpSourceInterface *iface)
{
  iface->set_writer = sp_journal_source_set_writer;
  iface->start = sp_journal_source_start;
  iface->stop = sp_journal_source_stop;
}

static void
sp_journal_source_finalize (GObject *object)
{
  SpJournalSource *self = SP_JOURNAL_SOURCE (object);

  close_journal (self);
  g_clear_pointer (&self->writer, sp_capture_writer_unref);

  G_OBJECT_CLASS (sp_journal_source_parent_class)->finalize (object);
}

static void
sp_journal_source_class_init (SpJournalSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_journal_source_finalize;
}

static void
sp_journal_source_init (SpJournalSource *self)
{
}

/**
 * sp_journal_source_new:
 *
 * Returns: (transfer full): a source of the journal's new entries
 */
SpSource *
sp_journal_source_new (void)
{
  return g_object_new (SP_TYPE_JOURNAL_SOURCE, NULL);
}
