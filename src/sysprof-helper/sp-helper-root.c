/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* All that sysprof-helper does with privilege, apart from main(). It trusts nothing in a request.
 */

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sp-broker-private.h"
#include "process/sp-procfs-private.h"
#include "record/spawn/sp-cgroup-private.h"
#include "sources/perf/sp-perf-wakeups-private.h"
#include "sources/waits/sp-open-file-private.h"
#include "sources/waits/sp-socket-peer-private.h"
#include "sp-helper-broker.h"

#define READ_ONLY (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

/* Closes @fd unless it is -1, sets errno to @code, and returns -1. */
static int
refuse (int fd, int code)
{
  if (fd >= 0)
    close (fd);
  errno = code;
  return -1;
}

/* Returns a pipe that holds @data, which must be short. */
static int
put_in_pipe (const void *data, ssize_t size)
{
  int ends[2];

  if (size < 0 || pipe2 (ends, O_CLOEXEC) != 0)
    return -1;

  size -= write (ends[1], data, size);
  close (ends[1]);
  return size == 0 ? ends[0] : refuse (ends[0], EIO);
}

/* For /proc/PID/syscall the kernel checks permission on every read, so the child could not use the
 * descriptor. Read the file's one line here, and pass it on.
 */
static int
relay (int fd)
{
  char text[256];
  ssize_t length = read (fd, text, sizeof text);

  if (length < 0)
    return refuse (fd, errno);

  close (fd);
  return put_in_pipe (text, length);
}

static int
open_unix_peer (uint64_t inode)
{
  SpSocketPeer peer = sp_socket_find_unix_peer (inode);

  return put_in_pipe (&peer, sizeof peer);
}

static int
open_description (const SpBrokerRequest *request)
{
  SpOpenFile file;

  return sp_open_file_read (&file, request->pid, (int) request->address)
             ? put_in_pipe (&file, sizeof file)
             : -1;
}

static int
open_proc (const SpBrokerRequest *request)
{
  static const char *const names[] = { "children", "cmdline", "maps",   "mem",
                                       "stat",     "status",  "syscall" };
  const char *name = NULL;
  char path[64];
  int fd;

  if (request->pid == 0 && strncmp (request->name, "kallsyms", sizeof request->name) == 0)
    return open ("/proc/kallsyms", READ_ONLY);

  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strncmp (request->name, names[i], sizeof request->name) == 0)
      name = names[i];

  if (name == NULL || request->pid <= 0 || request->tid < 0)
    return refuse (-1, EACCES);

  if (request->tid == 0)
    snprintf (path, sizeof path, "/proc/%d/%s", request->pid, name);
  else
    snprintf (path, sizeof path, "/proc/%d/task/%d/%s", request->pid, request->tid, name);

  fd = open (path, READ_ONLY);
  return fd >= 0 && strcmp (name, "syscall") == 0 ? relay (fd) : fd;
}

/* Finds the executable mapping that contains @address, and its inode, in /proc/PID/maps. */
static bool
find_code (int pid, uint64_t address, uint64_t *start, uint64_t *end, uint64_t *inode)
{
  char path[64], *line = NULL;
  bool found = false;
  size_t size = 0;
  FILE *maps;

  snprintf (path, sizeof path, "/proc/%d/maps", pid);
  if ((maps = fopen (path, "re")) == NULL)
    return false;

  /* START-END rwxp OFFSET MAJOR:MINOR INODE */
  while (!found && getline (&line, &size, maps) > 0)
    {
      char *at;

      *start = strtoull (line, &at, 16);
      *end = strtoull (at + (*at != 0), &at, 16);
      found = *start <= address && address < *end && strnlen (at, 4) == 4 && at[3] == 'x' &&
              (at = strchr (at, ':')) != NULL && (at = strchr (at, ' ')) != NULL;
      if (found)
        *inode = strtoull (at, NULL, 10);
    }

  free (line);
  fclose (maps);
  return found;
}

static int
open_mapped (const SpBrokerRequest *request)
{
  uint64_t start, end, inode;
  char path[96], magic[SELFMAG];
  struct stat info;
  int handle, fd;

  if (request->pid <= 0 || !find_code (request->pid, request->address, &start, &end, &inode))
    return refuse (-1, ENOENT);

  /* Opening a device can act on hardware, so the file is first opened with O_PATH and checked.
   * Comparing the inode rules out that the process has since mapped another file at that address.
   */
  snprintf (path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, request->pid, start, end);
  if ((handle = open (path, O_PATH | O_CLOEXEC)) < 0)
    return -1;
  if (fstat (handle, &info) != 0 || !S_ISREG (info.st_mode) || info.st_ino != inode)
    return refuse (handle, EACCES);

  snprintf (path, sizeof path, "/proc/self/fd/%d", handle);
  if ((fd = open (path, READ_ONLY)) < 0)
    return refuse (handle, errno);
  close (handle);

  if (pread (fd, magic, SELFMAG, 0) != SELFMAG || memcmp (magic, ELFMAG, SELFMAG) != 0)
    return refuse (fd, ENOEXEC);
  return fd;
}

/* On a hybrid CPU, each kind of core has its own PMU, and a raw event uses that PMU's type. Only
 * the PMUs of cores have a `cpus` file in sysfs.
 */
static bool
is_allowed_type (uint32_t type)
{
  bool allowed = type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_HARDWARE ||
                 type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
  DIR *devices = allowed || type < PERF_TYPE_MAX ? NULL : opendir ("/sys/bus/event_source/devices");
  const struct dirent *entry;

  while (!allowed && devices != NULL && (entry = readdir (devices)) != NULL)
    {
      char path[NAME_MAX + 8], text[16] = "";
      int fd;

      snprintf (path, sizeof path, "%s/cpus", entry->d_name);
      if (faccessat (dirfd (devices), path, F_OK, 0) != 0)
        continue;

      snprintf (path, sizeof path, "%s/type", entry->d_name);
      if ((fd = openat (dirfd (devices), path, READ_ONLY)) < 0)
        continue;

      allowed = read (fd, text, sizeof text - 1) > 0 && strtoul (text, NULL, 10) == type;
      close (fd);
    }

  if (devices != NULL)
    closedir (devices);
  return allowed;
}

/* Its raw data is the name, the id, the priority and the CPU of the woken thread. */
static bool
is_waking_event (const struct perf_event_attr *attr)
{
  static SpWakingFormat format;

  return attr->type == PERF_TYPE_TRACEPOINT &&
         (format.id != 0 || sp_waking_format_read (&format)) && attr->config == format.id;
}

/* The event's attributes are rebuilt from only those fields of the request that sampling needs.
 * That leaves out all other tracepoints, probes, breakpoints, signals to the target and the
 * kernel's registers.
 */
static int
open_event (const SpBrokerRequest *request, int cgroup)
{
  const bool is_waking = is_waking_event (&request->attr);
  const uint64_t sample_types = (is_waking ? PERF_SAMPLE_RAW : 0) | PERF_SAMPLE_TID |
                                PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
                                PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CGROUP;
  const struct perf_event_attr *wanted = &request->attr;
  struct perf_event_attr attr = {
    .size = sizeof attr,
    .type = wanted->type,
    .config = wanted->config,
    .sample_period = wanted->sample_period,
    .sample_type = wanted->sample_type,
    .read_format = wanted->read_format,
    .disabled = wanted->disabled,
    .inherit = wanted->inherit,
    .exclude_user = wanted->exclude_user,
    .exclude_kernel = wanted->exclude_kernel,
    .exclude_hv = wanted->exclude_hv,
    .exclude_idle = wanted->exclude_idle,
    .mmap = wanted->mmap,
    .comm = wanted->comm,
    .task = wanted->task,
    .watermark = wanted->watermark,
    .sample_id_all = wanted->sample_id_all,
    .exclude_callchain_kernel = wanted->exclude_callchain_kernel,
    .mmap2 = wanted->mmap2,
    .comm_exec = wanted->comm_exec,
    .use_clockid = wanted->use_clockid,
    .context_switch = wanted->context_switch,
    .build_id = wanted->build_id,
    .wakeup_watermark = wanted->wakeup_watermark,
    .sample_regs_user = wanted->sample_regs_user,
    .sample_stack_user = wanted->sample_stack_user,
    .clockid = wanted->clockid,
  };

  if (!(is_waking || is_allowed_type (attr.type)) || (attr.sample_type & ~sample_types) != 0 ||
      (cgroup < 0 && request->pid == 0))
    return refuse (-1, EACCES);

  return (int) syscall (SYS_perf_event_open, &attr, cgroup >= 0 ? cgroup : request->pid,
                        request->cpu, -1,
                        PERF_FLAG_FD_CLOEXEC | (cgroup >= 0 ? PERF_FLAG_PID_CGROUP : 0));
}

void
sp_helper_root_release (SpHelperRoot *self)
{
  if (self->cgroup != NULL)
    sp_cgroup_release (self->cgroup);
  g_clear_pointer (&self->cgroup, g_free);
}

/* The new cgroup is below the one that the process is in, so it stays under the same limits. */
static int
confine (SpHelperRoot *self, int pid)
{
  SpProcStatus status;
  SpProcStat stat;

  if (self->cgroup != NULL)
    return refuse (-1, EBUSY);

  if (pid <= 0 || self->caller_pid <= 0 || !sp_procfs_read_stat (NULL, pid, 0, &stat, NULL) ||
      !sp_procfs_read_status (NULL, pid, &status, NULL) || stat.parent_pid != self->caller_pid ||
      status.uid != self->caller_uid || status.effective_uid != self->caller_uid)
    return refuse (-1, EACCES);

  if ((self->cgroup = sp_cgroup_confine (pid)) == NULL)
    return refuse (-1, ENOTSUP);

  return open (self->cgroup, READ_ONLY | O_DIRECTORY);
}

/* The program is built in. The child chooses only where it reads in a process's memory, which the
 * child may read anyway.
 */
static int
use_bpf (SpHelperRoot *self, const SpBrokerRequest *request)
{
  if (request->address == SP_BROKER_BPF_LOAD || request->address == SP_BROKER_BPF_UNLOAD)
    g_clear_pointer (&self->program, sp_bpf_program_free);
  if (request->address == SP_BROKER_BPF_LOAD)
    self->program = sp_bpf_program_load (NULL, NULL);
  if (self->program == NULL)
    return refuse (-1, ENOENT);

  switch (request->address)
    {
    case SP_BROKER_BPF_LOAD:
      return fcntl (sp_bpf_program_get_fd (self->program), F_DUPFD_CLOEXEC, 0);
    case SP_BROKER_BPF_OPEN_RING:
      return fcntl (sp_bpf_program_get_ring_fd (self->program), F_DUPFD_CLOEXEC, 0);
    case SP_BROKER_BPF_SET_PROCESS:
      return refuse (-1, sp_bpf_program_set_process (self->program, request->pid,
                                                     request->tid != 0 ? &request->process : NULL));
    default:
      return refuse (-1, EINVAL);
    }
}

int
sp_helper_root_answer (SpHelperRoot *self, const SpBrokerRequest *request, int cgroup)
{
  switch (request->type)
    {
    case SP_BROKER_OPEN_PROC:
      return open_proc (request);
    case SP_BROKER_OPEN_MAPPED:
      return open_mapped (request);
    case SP_BROKER_OPEN_EVENT:
      return open_event (request, cgroup);
    case SP_BROKER_CONFINE:
      return confine (self, request->pid);
    case SP_BROKER_RELEASE:
      sp_helper_root_release (self);
      return refuse (-1, ENOENT);
    case SP_BROKER_OPEN_WAKING_FORMAT:
      return sp_waking_format_open ();
    case SP_BROKER_OPEN_UNIX_PEER:
      return open_unix_peer (request->address);
    case SP_BROKER_OPEN_DESCRIPTION:
      return open_description (request);
    case SP_BROKER_USE_BPF:
      return use_bpf (self, request);
    default:
      return refuse (-1, EINVAL);
    }
}
