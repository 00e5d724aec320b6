/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-wakeups-private.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"

#define FORMAT_PATH "events/sched/sched_waking/format"

/* From the kernel's enum trace_flag_type. */
#define IN_HARDIRQ 0x08
#define IN_SOFTIRQ 0x10
#define IN_NMI 0x40

int
sp_waking_format_open (void)
{
  int fd = open ("/sys/kernel/tracing/" FORMAT_PATH, O_RDONLY | O_CLOEXEC);
  sp_autofd int context = -1;
  sp_autofd int root = -1;

  if (fd >= 0)
    return fd;

  /* Where tracefs is not mounted, this mount is in no folder, and ends with its descriptor. */
  context = (int) syscall (SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
  if (context < 0 || syscall (SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0 ||
      (root = (int) syscall (SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)) < 0)
    return -1;

  return openat (root, FORMAT_PATH, O_RDONLY | O_CLOEXEC);
}

/* The number after @label, or 0. */
static guint
find_number (const char *text, const char *label)
{
  const char *at = strstr (text, label);

  return at != NULL ? g_ascii_strtoull (at + strlen (label), NULL, 10) : 0;
}

gboolean
sp_waking_format_read (SpWakingFormat *self)
{
  sp_autofd int fd =
      sp_broker != NULL ? sp_broker->open_waking_format () : sp_waking_format_open ();
  char text[2048] = "";

  if (fd < 0 || read (fd, text, sizeof text - 1) <= 0)
    return FALSE;

  *self = (SpWakingFormat){
    find_number (text, "\nID: "),
    find_number (text, "unsigned char common_flags;\toffset:"),
    find_number (text, "int common_pid;\toffset:"),
    find_number (text, "pid_t pid;\toffset:"),
  };
  return self->id != 0 && self->flags_offset != 0 && self->waker_offset != 0 &&
         self->woken_offset != 0;
}

gint32
sp_waking_format_decode (const SpWakingFormat *self,
                         const SpPerfRecord *record,
                         GHashTable *tids,
                         SpFactKind *kind)
{
  const guint8 *raw = record->sample.raw;
  gint32 waker, woken;

  if (record->sample.raw_size <
      MAX (self->flags_offset, MAX (self->waker_offset, self->woken_offset)) + sizeof woken)
    return 0;

  memcpy (&waker, raw + self->waker_offset, sizeof waker);
  memcpy (&woken, raw + self->woken_offset, sizeof woken);

  /* The tracepoint has the ids of the outermost pid namespace. In another, a thread's id there is
   * known once it has woken one itself.
   */
  if (waker != record->tid)
    {
      g_hash_table_insert (tids, GINT_TO_POINTER (waker), GINT_TO_POINTER (record->tid));
      woken = GPOINTER_TO_INT (g_hash_table_lookup (tids, GINT_TO_POINTER (woken)));
    }

  *kind = raw[self->flags_offset] & IN_SOFTIRQ ? SP_FACT_SOFTIRQ_WAKEUP : SP_FACT_WAKEUP;
  return raw[self->flags_offset] & (IN_HARDIRQ | IN_NMI) ? 0 : woken;
}
