/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-execs-private.h"

#include <semaphore.h>

#include "record/sp-time-slice-private.h"
#include "record/tracking/sp-argument-reader-private.h"

/* A power of two, so that the counters may wrap. */
#define MAX_EXECS 2048

/* The kernel reports an exec a moment before /proc has its arguments. */
#define RETRY_US 250

typedef struct
{
  gint64 time;
  gint32 pid;
  char name[16];

  SpArgumentReader reader;
  GString *arguments;
} Exec;

struct _SpPerfExecs
{
  /* A ring. The execs from @first up to @end are in use, and those before @started have a reader.
   */
  Exec execs[MAX_EXECS];
  _Atomic guint first;
  _Atomic guint end;
  guint started;

  _Atomic gint64 complete_until; /* no exec before this time is missing */
  gboolean has_overflowed;

  GMutex lock; /* for the readers, the arguments and @started, and for changing @first */
  sem_t added;
  _Atomic gboolean stop_wanted;
  GThread *thread;
};

static Exec *
get_exec (SpPerfExecs *self, guint index)
{
  return &self->execs[index % MAX_EXECS];
}

/* Returns whether it should be tried again. */
static gboolean
read_arguments (Exec *exec)
{
  g_auto (GStrv) words = NULL;

  if (!sp_argument_reader_is_waiting (&exec->reader))
    return FALSE;

  if ((words = sp_argument_reader_read (&exec->reader, exec->pid)) == NULL)
    return sp_argument_reader_is_waiting (&exec->reader);

  exec->arguments = g_string_new (NULL);
  for (guint i = 0; words[i] != NULL; i++)
    g_string_append_len (exec->arguments, words[i], (gssize) strlen (words[i]) + 1);
  return FALSE;
}

static gpointer
read_thread (gpointer data)
{
  SpPerfExecs *self = data;

  sp_ask_for_short_slice ();
  while (!self->stop_wanted)
    {
      gboolean is_waiting = FALSE;

      g_mutex_lock (&self->lock);
      for (; self->started != self->end; self->started++)
        sp_argument_reader_start (&get_exec (self, self->started)->reader,
                                  get_exec (self, self->started)->name);
      for (guint i = self->first; i != self->started; i++)
        is_waiting |= read_arguments (get_exec (self, i));
      g_mutex_unlock (&self->lock);

      if (is_waiting)
        g_usleep (RETRY_US);
      else
        sem_wait (&self->added);
    }

  return NULL;
}

SpPerfExecs *
sp_perf_execs_new (GError **error)
{
  SpPerfExecs *self = g_new0 (SpPerfExecs, 1);

  g_mutex_init (&self->lock);
  sem_init (&self->added, 0, 0);
  if ((self->thread = g_thread_try_new ("sp-perf-execs", read_thread, self, error)) == NULL)
    g_clear_pointer (&self, sp_perf_execs_free);
  return self;
}

void
sp_perf_execs_free (SpPerfExecs *self)
{
  self->stop_wanted = TRUE;
  sem_post (&self->added);
  if (self->thread != NULL)
    g_thread_join (self->thread);

  sp_perf_execs_forget (self, G_MAXINT64);
  sem_destroy (&self->added);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
sp_perf_execs_add (SpPerfExecs *self, gint64 time, gint32 pid, const char *name)
{
  Exec *exec = get_exec (self, self->end);

  self->has_overflowed |= self->end - self->first == MAX_EXECS;
  if (self->has_overflowed)
    return;

  *exec = (Exec){ time, pid };
  g_strlcpy (exec->name, name, sizeof exec->name);
  self->end++;
  sem_post (&self->added);
}

void
sp_perf_execs_advance (SpPerfExecs *self, gint64 time)
{
  /* An exec that found no room may have replaced any program that the ring still holds. */
  self->has_overflowed &= self->first != self->end;
  if (!self->has_overflowed)
    self->complete_until = time;
}

GString *
sp_perf_execs_take (SpPerfExecs *self, gint64 time, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 own_until = self->complete_until; /* the program was not replaced before this time */
  Exec *found = NULL;

  for (guint i = self->first, end = self->end; i != end; i++)
    {
      Exec *exec = get_exec (self, i);

      if (exec->pid == pid && exec->time == time)
        found = exec;
      else if (exec->pid == pid && exec->time > time)
        own_until = MIN (own_until, exec->time);
    }

  return found != NULL && found->reader.read_at <= own_until ? g_steal_pointer (&found->arguments)
                                                             : NULL;
}

void
sp_perf_execs_forget (SpPerfExecs *self, gint64 time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (; self->first != self->end && get_exec (self, self->first)->time <= time; self->first++)
    {
      Exec *exec = get_exec (self, self->first);

      sp_argument_reader_clear (&exec->reader);
      if (exec->arguments != NULL)
        g_string_free (exec->arguments, TRUE);
      self->started += self->started == self->first;
    }
}
