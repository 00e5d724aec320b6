/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "sources/bpf/sp-bpf-program-private.h"

#if HAVE_BPF

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/ucontext.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"

static const unsigned char object_bytes[] = {
#include "sample-bytes.h"
};

/* The kernel's PROC_PID_INIT_INO. */
#define OUTERMOST_PID_NAMESPACE 0xeffffffcU

#define RING_SIZE_PER_CPU (4U << 20)
#define MAX_RING_CPUS 8

#ifdef __x86_64__
#define SAVED_SP offsetof (ucontext_t, uc_mcontext.gregs[REG_RSP])
#define THREAD_POINTER "thread", "fsbase"
#else
#define SAVED_SP offsetof (ucontext_t, uc_mcontext.sp)
#define THREAD_POINTER "thread", "uw", "tp_value"
#endif

struct _SpBpfProgram
{
  struct bpf_object *object; /* NULL if the broker has it. Then the two descriptors are our own */
  int fd;
  int ring_fd;
  struct ring_buffer *ring;
  SpBpfRecordFunc func;
  gpointer user_data;
};

static gboolean
find_namespace (const char *path, SpBpfNamespace *pids)
{
  struct stat status;

  if (stat (path, &status) != 0)
    return FALSE;

  /* The kernel has its own encoding of a device number. */
  *pids = (SpBpfNamespace){ (guint64) major (status.st_dev) << 20 | minor (status.st_dev),
                            status.st_ino != OUTERMOST_PID_NAMESPACE ? status.st_ino : 0 };
  return TRUE;
}

/* Adds the offset of the member @name of the structure @type to @offset. Returns its type, or -1.
 */
static int
find_member (const struct btf *types, int type, const char *name, __u64 *offset)
{
  const struct btf_type *structure = type > 0 ? btf__type_by_id (types, type) : NULL;

  for (guint i = 0; structure != NULL && btf_is_struct (structure) && i < btf_vlen (structure); i++)
    if (g_strcmp0 (btf__name_by_offset (types, btf_members (structure)[i].name_off), name) == 0)
      {
        *offset += btf_member_bit_offset (structure, i) / 8;
        return (int) btf_members (structure)[i].type;
      }

  return -1;
}

/* A relocation in the program would keep it from loading where the kernel's types are hidden. */
static __u64
find_thread_pointer (void)
{
  static const char *const path[] = { THREAD_POINTER };
  struct btf *types = btf__parse_raw ("/sys/kernel/btf/vmlinux");
  int type = types != NULL ? btf__find_by_name_kind (types, "task_struct", BTF_KIND_STRUCT) : -1;
  __u64 offset = 0;

  for (guint i = 0; i < G_N_ELEMENTS (path); i++)
    type = find_member (types, type, path[i], &offset);

  btf__free (types);
  return type > 0 ? offset : 0;
}

static int
on_record (void *user_data, void *data, size_t size)
{
  SpBpfProgram *self = user_data;

  return self->func (data, size - sizeof (SpBpfHeader), self->user_data) ? 0 : -EINTR;
}

G_GNUC_PRINTF (2, 0)
static int
log_message (enum libbpf_print_level level, const char *format, va_list args)
{
  if (level == LIBBPF_WARN)
    g_logv (G_LOG_DOMAIN, G_LOG_LEVEL_DEBUG, format, args);
  return 0;
}

static gboolean
load (SpBpfProgram *self)
{
  SpBpfSettings settings = { .saved_sp_offset = SAVED_SP - offsetof (ucontext_t, uc_stack),
                             .thread_pointer_offset = find_thread_pointer () };
  guint ring_size = RING_SIZE_PER_CPU
                    << (g_bit_storage (MIN (g_get_num_processors (), MAX_RING_CPUS)) - 1);

  return find_namespace ("/proc/self/ns/pid", &settings.pids) &&
         (self->object = bpf_object__open_mem (object_bytes, sizeof object_bytes, NULL)) != NULL &&
         bpf_map__set_initial_value (bpf_object__find_map_by_name (self->object, ".rodata"),
                                     &settings, sizeof settings) == 0 &&
         bpf_map__set_max_entries (bpf_object__find_map_by_name (self->object, "ring"),
                                   ring_size) == 0 &&
         bpf_object__load (self->object) == 0 &&
         (self->fd = bpf_program__fd (bpf_object__next_program (self->object, NULL))) >= 0 &&
         (self->ring_fd = bpf_object__find_map_fd_by_name (self->object, "ring")) >= 0;
}

static gboolean
load_through_broker (SpBpfProgram *self)
{
  return (self->fd = sp_broker->use_bpf (SP_BROKER_BPF_LOAD, 0, NULL)) >= 0 &&
         (self->ring_fd = sp_broker->use_bpf (SP_BROKER_BPF_OPEN_RING, 0, NULL)) >= 0;
}

SpBpfProgram *
sp_bpf_program_load (SpBpfRecordFunc func, gpointer user_data)
{
  SpBpfProgram *self = g_new0 (SpBpfProgram, 1);
  libbpf_print_fn_t print = libbpf_set_print (log_message);

  *self = (SpBpfProgram){ .fd = -1, .ring_fd = -1, .func = func, .user_data = user_data };
  if (!(sp_broker != NULL ? load_through_broker (self) : load (self)) ||
      (func != NULL &&
       (self->ring = ring_buffer__new (self->ring_fd, on_record, self, NULL)) == NULL))
    g_clear_pointer (&self, sp_bpf_program_free);

  libbpf_set_print (print);
  return self;
}

void
sp_bpf_program_free (SpBpfProgram *self)
{
  ring_buffer__free (self->ring);
  bpf_object__close (self->object);
  if (sp_broker != NULL)
    {
      sp_clear_fd (&self->fd);
      sp_clear_fd (&self->ring_fd);
      sp_broker->use_bpf (SP_BROKER_BPF_UNLOAD, 0, NULL);
    }
  g_free (self);
}

int
sp_bpf_program_get_fd (SpBpfProgram *self)
{
  return self->fd;
}

int
sp_bpf_program_get_ring_fd (SpBpfProgram *self)
{
  return self->ring_fd;
}

int
sp_bpf_program_set_process (SpBpfProgram *self, gint32 pid, const SpBpfProcess *process)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/ns/pid", pid);
  SpBpfProcess whole;
  int fd;

  if (sp_broker != NULL)
    {
      sp_broker->use_bpf (SP_BROKER_BPF_SET_PROCESS, pid, process);
      return errno;
    }

  fd = bpf_object__find_map_fd_by_name (self->object, "processes");
  if (process == NULL)
    return bpf_map_delete_elem (fd, &pid) == 0 ? 0 : errno;

  whole = *process;
  if (!find_namespace (path, &whole.pids))
    return ESRCH;

  return bpf_map_update_elem (fd, &pid, &whole, BPF_ANY) == 0 ? 0 : errno;
}

void
sp_bpf_program_read (SpBpfProgram *self)
{
  ring_buffer__consume (self->ring);
}

#else

SpBpfProgram *
sp_bpf_program_load (SpBpfRecordFunc func, gpointer user_data)
{
  return NULL;
}

void
sp_bpf_program_free (SpBpfProgram *self)
{
  g_assert_not_reached ();
}

int
sp_bpf_program_get_fd (SpBpfProgram *self)
{
  g_assert_not_reached ();
}

int
sp_bpf_program_get_ring_fd (SpBpfProgram *self)
{
  g_assert_not_reached ();
}

int
sp_bpf_program_set_process (SpBpfProgram *self, gint32 pid, const SpBpfProcess *process)
{
  g_assert_not_reached ();
}

void
sp_bpf_program_read (SpBpfProgram *self)
{
  g_assert_not_reached ();
}

#endif
