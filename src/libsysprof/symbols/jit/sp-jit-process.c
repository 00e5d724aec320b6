/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>

#include "base/sp-regular-file-private.h"
#include "process/sp-procfs-private.h"
#include "symbols/jit/sp-jit-process-private.h"
#include "symbols/jit/sp-jitdump-private.h"
#include "symbols/jit/sp-perf-map-private.h"

/* Start times and file times both come from clocks that move in steps of up to 10 ms. */
#define TICK_SLACK_USEC (30 * G_TIME_SPAN_MILLISECOND)

/* A capture's wall clock is exact to the second only. */
#define WALL_SLACK_USEC (2 * G_USEC_PER_SEC)

#define MAX_JITDUMPS 16
#define MAX_ANCESTORS 16

/* At most this many private /tmp directories are kept open. Those of further processes can be
 * reached only while the process lives.
 */
#define MAX_HELD_DIRECTORIES 128

static int n_held_directories;

typedef struct
{
  SpJitdump *dump; /* NULL for the perf map */
  SpJitCode code;
  guint n_seen;
  GError *error; /* the first thing that was wrong with its content */
} JitFile;

struct _SpJitProcess
{
  gint32 pid;
  SpJitLifetime lifetime;
  SpJitProcess *parent;
  gint64 fork_time;
  guint n_ancestors;

  gboolean was_alive;
  guint64 start_ticks;
  gint32 inner_pid;
  gboolean has_own_tmp;
  int tmp_fd;

  SpPerfMap map;
  GError *map_refusal;
  /* The perf map comes first, so that a jitdump wins over it. */
  JitFile *files[1 + MAX_JITDUMPS];
  GPtrArray *found;

  GMutex mutex;
  guint n_files; /* atomic */
  guint32 uids[2];
  GPtrArray *dump_paths;
  GError *dump_refusal;
};

static gint64
ticks_to_wall (guint64 ticks)
{
  struct timespec uptime;

  clock_gettime (CLOCK_BOOTTIME, &uptime);
  return g_get_real_time () - (uptime.tv_sec * (gint64) G_USEC_PER_SEC + uptime.tv_nsec / 1000) +
         (gint64) ticks * G_USEC_PER_SEC / sysconf (_SC_CLK_TCK);
}

/* Whether the pid still stands for this process. */
static gboolean
is_alive (const SpJitProcess *self)
{
  SpProcStat stat;

  return self->was_alive && sp_procfs_read_stat (NULL, self->pid, 0, &stat, NULL) &&
         stat.start_time == self->start_ticks;
}

static void
hold_tmp (SpJitProcess *self)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/root/tmp", self->pid);
  sp_autofd int fd = open (path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  struct stat theirs, ours;

  /* If we cannot reach its /tmp, its pid inside the namespace would find some other process's map
   * in ours.
   */
  if (fd < 0 || fstat (fd, &theirs) != 0)
    {
      self->inner_pid = self->pid;
      return;
    }

  self->has_own_tmp =
      stat ("/tmp", &ours) != 0 || theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino;
  if (self->has_own_tmp && g_atomic_int_get (&n_held_directories) < MAX_HELD_DIRECTORIES)
    {
      g_atomic_int_inc (&n_held_directories);
      self->tmp_fd = g_steal_fd (&fd);
    }
}

SpJitProcess *
sp_jit_process_new (gint32 pid, const SpJitLifetime *lifetime)
{
  SpJitProcess *self = g_atomic_rc_box_new0 (SpJitProcess);
  gint64 slack = lifetime->ended != 0 ? WALL_SLACK_USEC : TICK_SLACK_USEC;
  SpProcStatus status;
  SpProcStat stat;

  self->pid = self->inner_pid = pid;
  self->lifetime = *lifetime;
  self->lifetime.started = MAX (lifetime->started - slack, ticks_to_wall (0));
  self->tmp_fd = -1;
  self->files[self->n_files++] = g_new0 (JitFile, 1);
  self->found = g_ptr_array_new ();
  self->dump_paths = g_ptr_array_new_with_free_func (g_free);
  g_mutex_init (&self->mutex);

  /* The user of a process that is gone is not known. Then only files that belong to us or to root
   * are trusted.
   */
  self->uids[0] = geteuid ();
  self->uids[1] = 0;

  if (sp_procfs_read_stat (NULL, pid, 0, &stat, NULL) &&
      ticks_to_wall (stat.start_time) <= lifetime->seen + slack &&
      sp_procfs_read_status (NULL, pid, &status, NULL))
    {
      self->was_alive = TRUE;
      self->start_ticks = stat.start_time;
      self->lifetime.started = ticks_to_wall (stat.start_time) - TICK_SLACK_USEC;
      self->inner_pid = status.inner_pid;
      self->uids[0] = status.uid;
      self->uids[1] = status.effective_uid;
      hold_tmp (self);
    }

  return self;
}

SpJitProcess *
sp_jit_process_ref (SpJitProcess *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
finalize (gpointer data)
{
  SpJitProcess *self = data;

  for (guint i = 0; i < self->n_files; i++)
    {
      g_clear_pointer (&self->files[i]->dump, sp_jitdump_free);
      sp_jit_code_clear (&self->files[i]->code);
      g_clear_error (&self->files[i]->error);
      g_free (self->files[i]);
    }

  g_clear_pointer (&self->parent, sp_jit_process_unref);
  if (self->tmp_fd >= 0)
    g_atomic_int_add (&n_held_directories, -1);
  sp_clear_fd (&self->tmp_fd);
  g_clear_error (&self->map_refusal);
  g_clear_error (&self->dump_refusal);
  g_ptr_array_unref (self->found);
  g_ptr_array_unref (self->dump_paths);
  g_mutex_clear (&self->mutex);
}

void
sp_jit_process_unref (SpJitProcess *self)
{
  g_atomic_rc_box_release_full (self, finalize);
}

void
sp_jit_process_set_parent (SpJitProcess *self, SpJitProcess *parent, gint64 time)
{
  if (parent->n_ancestors >= MAX_ANCESTORS)
    return;

  self->parent = sp_jit_process_ref (parent);
  self->fork_time = time;
  self->n_ancestors = parent->n_ancestors + 1;
}

static gboolean
is_owner (SpJitProcess *self, guint32 uid)
{
  SpProcStatus status;

  if (uid == self->uids[0] || uid == self->uids[1])
    return TRUE;

  /* A server may have dropped its privilege since it was first seen. */
  if (!sp_procfs_read_status (NULL, self->pid, &status, NULL) || !is_alive (self) ||
      (uid != status.uid && uid != status.effective_uid))
    return FALSE;

  self->uids[1] = uid;
  return TRUE;
}

static gint64
to_usec (struct statx_timestamp time)
{
  return CLAMP (time.tv_sec, 0, G_MAXUINT32) * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static gboolean
is_from_lifetime (const SpJitProcess *self, const struct statx *info)
{
  gint64 written = to_usec (info->stx_mtime);
  gint64 created = info->stx_mask & STATX_BTIME ? to_usec (info->stx_btime) : written;
  /* Some file systems keep whole seconds. */
  gint64 precision = info->stx_mtime.tv_nsec == 0 ? G_USEC_PER_SEC : 0;

  return written + precision >= self->lifetime.started &&
         (self->was_alive || self->lifetime.ended == 0 ||
          MIN (created, written) <= self->lifetime.ended + WALL_SLACK_USEC);
}

/* Opens @path under @dir_fd, if its owner and times show that the process wrote it. Call with the
 * mutex held.
 */
static int
open_file (SpJitProcess *self, int dir_fd, const char *path, const char *shown, GError **error)
{
  sp_autofd int handle = openat (dir_fd, path, O_PATH | O_CLOEXEC | O_NOFOLLOW);
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", handle);
  struct statx info;
  int fd = -1;

  if (handle < 0 || statx (handle, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &info) != 0)
    sp_set_errno_error (error, errno, "cannot open %s", shown);
  else if (!S_ISREG (info.stx_mode))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE, "%s is not a regular file", shown);
  else if (!is_owner (self, info.stx_uid))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 "%s belongs to user %u, and not to the user of process %d", shown, info.stx_uid,
                 self->pid);
  else if (!is_from_lifetime (self, &info))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_WRONG_ETAG,
                 "%s was written by another process with the pid %d", shown, self->pid);
  else if ((fd = open (link, O_RDONLY | O_CLOEXEC)) < 0)
    sp_set_errno_error (error, errno, "cannot open %s", shown);

  return fd;
}

void
sp_jit_process_add_jitdump (SpJitProcess *self, const char *path)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_autofree char *inner = g_strdup_printf ("/proc/%d/root%s", self->pid, path);
  g_autoptr (GError) error = NULL;
  int fd = -1;

  if (self->dump_paths->len == MAX_JITDUMPS ||
      g_ptr_array_find_with_equal_func (self->dump_paths, path, g_str_equal, NULL))
    return;

  g_ptr_array_add (self->dump_paths, g_strdup (path));

  if (self->was_alive)
    fd = open_file (self, AT_FDCWD, inner, path, NULL);
  if (fd < 0)
    fd = open_file (self, AT_FDCWD, path, path, &error);

  if (fd >= 0)
    {
      self->files[self->n_files] = g_new0 (JitFile, 1);
      self->files[self->n_files]->dump = sp_jitdump_new (fd, path);
      g_atomic_int_inc (&self->n_files);
    }
  else if (self->dump_refusal == NULL)
    {
      self->dump_refusal = g_steal_pointer (&error);
    }
}

static void
read_perf_map (SpJitProcess *self, gboolean complete)
{
  g_autofree char *path = g_strdup_printf ("/tmp/perf-%d.map", self->inner_pid);
  g_autofree char *inner = g_strdup_printf ("/proc/%d/root%s", self->pid, path);
  JitFile *file = self->files[0];
  sp_autofd int fd = -1;

  g_mutex_lock (&self->mutex);
  g_clear_error (&self->map_refusal);
  if (self->tmp_fd >= 0)
    fd = open_file (self, self->tmp_fd, strrchr (path, '/') + 1, path, &self->map_refusal);
  else if (self->has_own_tmp && is_alive (self))
    fd = open_file (self, AT_FDCWD, inner, path, &self->map_refusal);
  else if (!self->has_own_tmp)
    fd = open_file (self, AT_FDCWD, path, path, &self->map_refusal);
  g_mutex_unlock (&self->mutex);

  if (fd >= 0)
    sp_perf_map_read (&self->map, fd, path, complete, &file->code,
                      file->error == NULL ? &file->error : NULL);
}

gboolean
sp_jit_process_read (SpJitProcess *self, gboolean complete)
{
  guint n_files = g_atomic_int_get (&self->n_files);
  gboolean gained = FALSE;

  read_perf_map (self, complete);

  for (guint i = 0; i < n_files; i++)
    {
      JitFile *file = self->files[i];

      if (file->dump != NULL)
        sp_jitdump_read (file->dump, &file->code, &file->error);
      gained |= sp_jit_code_get_length (&file->code) > file->n_seen;
    }

  return gained;
}

void
sp_jit_process_mark_seen (SpJitProcess *self)
{
  for (guint i = g_atomic_int_get (&self->n_files); i-- > 0;)
    self->files[i]->n_seen = sp_jit_code_get_length (&self->files[i]->code);
}

static void
add_function (JitFile *file, const SpJitFunction *function, guint64 address, SpNameSet *set)
{
  SpInlineFrame frame = { .function = function->name };
  SpLocation location = {
    .n_frames = 1,
    .frames = &frame,
    .offset = address,
    .function_offset = function->start,
    .function_size = function->size,
  };

  if (file->dump != NULL)
    sp_jitdump_find_line (file->dump, &file->code, function, address, &frame);

  sp_name_set_add (set, function->since, &location);
}

/* Whether @next had replaced @function by the time @from, or appeared at the same time as it. */
static gboolean
is_superseded (const SpJitFunction *function, const SpJitFunction *next, gint64 from)
{
  return next->since >= function->since && next->since <= MAX (from, function->since);
}

/* A perf map does not say when one function took the place of another. */
static gboolean
is_ambiguous (SpJitProcess *self, JitFile *file, guint64 address)
{
  sp_jit_code_find (&file->code, address, 0, self->found);
  for (guint i = 1; i < self->found->len; i++)
    if (!g_str_equal (((SpJitFunction *) self->found->pdata[0])->name,
                      ((SpJitFunction *) self->found->pdata[i])->name))
      return TRUE;

  return FALSE;
}

void
sp_jit_process_resolve (SpJitProcess *self,
                        guint64 address,
                        gint64 from,
                        gboolean only_new,
                        SpNameSet *set)
{
  guint n_files = g_atomic_int_get (&self->n_files);

  for (guint i = 0; i < n_files; i++)
    {
      JitFile *file = self->files[i];

      sp_jit_code_find (&file->code, address, only_new ? file->n_seen : 0, self->found);
      for (guint j = 0; j < self->found->len; j++)
        {
          const SpJitFunction *function = self->found->pdata[j];

          if (j + 1 == self->found->len ||
              !is_superseded (function, self->found->pdata[j + 1], from))
            add_function (file, function, address, set);
        }

      if (file->dump == NULL && self->found->len > 0 && is_ambiguous (self, file, address))
        sp_name_set_add_notice (
            set,
            "The perf map of process %d has several functions at one address, and the last names "
            "all its samples. A jitdump would tell them apart.",
            self->pid);
    }
}

void
sp_jit_process_resolve_inherited (SpJitProcess *self, guint64 address, SpNameSet *set)
{
  for (; self->parent != NULL; self = self->parent)
    {
      SpJitProcess *parent = self->parent;

      for (guint i = g_atomic_int_get (&parent->n_files); i-- > 0;)
        {
          sp_jit_code_find (&parent->files[i]->code, address, 0, self->found);
          for (guint j = self->found->len; j-- > 0;)
            {
              const SpJitFunction *function = self->found->pdata[j];

              /* If several functions without timestamps cover the address, we cannot tell which was
               * there at the fork.
               */
              if (function->since == SP_NAME_ALWAYS && self->found->len > 1)
                return;

              if (function->since <= self->fork_time)
                {
                  add_function (parent->files[i], function, address, set);
                  return;
                }
            }
        }
    }
}

void
sp_jit_process_report (SpJitProcess *self, SpNameSet *set)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  gboolean named = set->entries->len > 0;

  set->status = SP_MODULE_STATUS_MISSING;

  for (guint i = 0; i < self->n_files; i++)
    {
      JitFile *file = self->files[i];

      named |= sp_jit_code_get_length (&file->code) > 0;
      if (file->error != NULL)
        sp_name_set_fail (set, file->error);
      if (file->dump != NULL && sp_jitdump_is_untimed (file->dump))
        sp_name_set_add_notice (set,
                                "The jitdump of process %d is timed by the processor's own "
                                "counter. Where code was replaced, the later name is shown.",
                                self->pid);
    }

  if (self->dump_refusal != NULL)
    sp_name_set_fail (set, self->dump_refusal);

  if (named)
    set->status = SP_MODULE_STATUS_SYMBOLS;
  else if (self->map_refusal != NULL &&
           !g_error_matches (self->map_refusal, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    sp_name_set_fail (set, self->map_refusal);
}
