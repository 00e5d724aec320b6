/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "binary/sp-binary-store-private.h"
#include "process/sp-process-model-private.h"
#include "sp-errand.h"

/* dlopen() takes the locks of the dynamic linker, and allocates. A thread that is in the middle of
 * either would deadlock or corrupt them. Its stack tells: such a thread has a frame in the linker,
 * in the allocator or in the C library, or is in a signal handler that may have interrupted those.
 */

#define MAX_STACK_COPY ((gsize) 1024 * 1024)
#define MAX_FRAMES 4096

/* The C library's frames below main(), and below the function of a thread. */
#define MAX_START_FRAMES 2

struct _SpProgram
{
  SpBinaryStore *store;
  SpProcessModel *model;
  SpUnwinder *unwinder;
  gint32 tid;

  const SpProcess *process;
  const SpModule *libc;
  const SpModule *linker;
  const SpModule *executable;
};

static SpBinary *
open_binary (SpProgram *self, const SpMapping *mapping)
{
  g_autoptr (SpBinary) binary = NULL;

  if (sp_module_get_binary (mapping->module) == NULL &&
      mapping->module->kind != SP_MODULE_ANONYMOUS &&
      (binary = sp_binary_store_find (self->store,
                                      &(SpBinaryRequest){ .path = mapping->module->path,
                                                          .inode = mapping->module->inode,
                                                          .pid = self->tid,
                                                          .start = mapping->start,
                                                          .end = mapping->end,
                                                          .offset = mapping->offset },
                                      NULL)) != NULL)
    sp_module_set_binary (mapping->module, binary);

  return sp_module_get_binary (mapping->module);
}

static void
on_binary_needed (const SpProcess *process, const SpMapping *mapping, gpointer user_data)
{
  open_binary (user_data, mapping);
}

SpProgram *
sp_program_new (void)
{
  SpProgram *self = g_new0 (SpProgram, 1);

  self->store = sp_binary_store_new (NULL);
  self->model = sp_process_model_new ();
  self->unwinder = sp_unwinder_new (on_binary_needed, self);
  return self;
}

void
sp_program_free (SpProgram *self)
{
  sp_unwinder_free (self->unwinder);
  sp_process_model_free (self->model);
  g_object_unref (self->store);
  g_free (self);
}

static gboolean
is_named (const char *path, const char *prefix)
{
  const char *slash = strrchr (path, '/');

  return slash != NULL && g_str_has_prefix (slash + 1, prefix);
}

static guint64
find_function (SpProgram *self, const SpMapping *mapping, const char *name)
{
  SpBinary *binary = open_binary (self, mapping);
  guint64 vaddr = binary != NULL ? sp_binary_find_export (binary, name) : 0, offset;

  return vaddr != 0 && sp_binary_vaddr_to_offset (binary, vaddr, &offset) &&
                 offset - mapping->offset < mapping->end - mapping->start
             ? mapping->start + offset - mapping->offset
             : 0;
}

static const char *
find_functions (SpProgram *self, const SpMapping *libc, SpLoaderFrame *frame)
{
  SpBinary *binary = open_binary (self, libc);

  if (binary == NULL)
    return "its C library cannot be read";
  if (sp_binary_get_machine (binary) != sp_machine_get_host () || !sp_binary_is_64_bit (binary))
    return "it is not a 64-bit program";

  frame->errno_location = find_function (self, libc, "__errno_location");
  frame->dlopen = find_function (self, libc, "dlopen");
  frame->dlsym = find_function (self, libc, "dlsym");
  frame->dlerror = find_function (self, libc, "dlerror");
  return frame->errno_location != 0 && frame->dlopen != 0 && frame->dlsym != 0 &&
                 frame->dlerror != 0
             ? NULL
             : "its C library is older than glibc 2.34";
}

const char *
sp_program_read (SpProgram *self, gint32 pid, gint32 tid, SpLoaderFrame *frame, gboolean *is_final)
{
  guint64 base = sp_memory_get_auxiliary (tid, AT_BASE),
          entry = sp_memory_get_auxiliary (tid, AT_ENTRY);
  g_autoptr (GArray) maps = sp_procfs_read_maps (NULL, pid, NULL);
  gint64 now = sp_capture_current_time ();
  gboolean has_glibc = FALSE;
  SpMapping libc = { 0 };

  self->tid = tid;
  self->process = sp_process_model_exec (self->model, now, pid, NULL);
  self->libc = self->linker = self->executable = NULL;
  sp_process_model_forget (self->model, now);

  for (guint i = 0; maps != NULL && i < maps->len; i++)
    {
      const SpProcMap *map = &g_array_index (maps, SpProcMap, i);
      SpModule *module;

      if (!map->executable)
        continue;

      module = sp_process_model_intern_module (self->model, map->path, NULL, map->inode);
      sp_process_model_map (self->model, now, pid, map->start, map->end, map->offset, module);

      if (entry - map->start < map->end - map->start)
        self->executable = module;
      if (self->linker == NULL && base != 0 && map->start >= base)
        self->linker = module;

      /* With dlmopen() there is more than one copy, and the first lies highest. */
      if (is_named (map->path, "libc.so.6") || is_named (map->path, "libc-2."))
        libc = (SpMapping){ map->start, map->end, map->offset, .module = module };
      has_glibc |= is_named (map->path, "ld-linux") || is_named (map->path, "ld-2.");
    }

  self->libc = libc.module;
  *is_final = self->executable != NULL ||
              (maps != NULL && maps->len > 0 &&
               g_array_index (maps, SpProcMap, maps->len - 1).end - 1 <= G_MAXUINT32);

  if (self->executable == NULL)
    return *is_final ? "it is not a 64-bit program" : "its mappings cannot be read";
  if (base == 0)
    return "it is linked statically";
  if (!has_glibc)
    return "its C library is not glibc";
  if (self->libc != NULL)
    return find_functions (self, &libc, frame);

  *is_final = FALSE;
  return "it has not loaded the C library";
}

static gboolean
exports_malloc (SpBinary *binary)
{
  gpointer known = g_object_get_data (G_OBJECT (binary), "exports-malloc");

  if (known == NULL)
    g_object_set_data (G_OBJECT (binary), "exports-malloc",
                       known =
                           GINT_TO_POINTER (1 + (sp_binary_find_export (binary, "malloc") != 0)));
  return GPOINTER_TO_INT (known) == 2;
}

/* An allocator that is linked into the executable can be told from the rest only by its names. */
static gboolean
may_be_allocator (SpBinary *binary, guint64 offset)
{
  static const char *const parts[] = {
    "alloc", "Alloc", "free", "je_", "mi_", "tc_", "_Zd", "_Zn"
  };
  const char *name = NULL;
  guint64 vaddr;

  if (sp_binary_offset_to_vaddr (binary, offset, &vaddr))
    name = sp_binary_find_symbol (binary, vaddr, NULL, NULL);

  for (guint i = 0; name != NULL && i < G_N_ELEMENTS (parts); i++)
    if (strstr (name, parts[i]) != NULL)
      return TRUE;

  return name == NULL;
}

/* Whether the frame at @address, which is not the C library's, may hold one of the locks. */
static gboolean
is_risky (SpProgram *self, const SpMapping *mapping, guint64 address, gboolean is_idle)
{
  SpBinary *binary = mapping != NULL ? open_binary (self, mapping) : NULL;

  if (mapping != NULL && (mapping->module == self->linker ||
                          is_named (mapping->module->path, "libsysprof-sp-memprof")))
    return TRUE;
  if (binary == NULL || !exports_malloc (binary))
    return FALSE;

  return mapping->module != self->executable ||
         (!is_idle && may_be_allocator (binary, sp_mapping_get_offset (mapping, address)));
}

/* The C library takes its own locks with FUTEX_WAIT and the value 2. */
static gboolean
is_wait (gint32 pid, const SpSystemCall *call)
{
  if (call->number == SYS_futex)
    return (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ||
           ((call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
            (guint32) call->arguments[2] != 2);

  return sp_call_judge_interrupt (pid, call) != SP_INTERRUPT_UNSAFE;
}

static gboolean
is_transfer (long number)
{
  return number == SYS_read || number == SYS_write || number == SYS_pread64 ||
         number == SYS_pwrite64 || number == SYS_writev || number == SYS_sendto ||
         number == SYS_sendmsg;
}

static guint
unwind (SpProgram *self,
        const SpThread *thread,
        const SpCpu *cpu,
        guint64 *addresses,
        gboolean *is_whole)
{
  g_autofree SpThreadCopy *copy = sp_thread_copy_new (MAX_STACK_COPY);

  sp_thread_copy_set_registers (copy, cpu);
  sp_thread_copy_read_stack (copy, thread->process->pid, thread->tid, MAX_STACK_COPY);
  return sp_unwinder_unwind (self->unwinder,
                             &(SpUnwindInput){ self->process, SP_TIME_LATEST,
                                               sp_machine_get_host (), &copy->registers,
                                               copy->bytes, copy->size },
                             addresses, MAX_FRAMES, is_whole);
}

gboolean
sp_program_may_call_dlopen (SpProgram *self, const SpThread *thread, const SpCpu *cpu)
{
  guint64 addresses[MAX_FRAMES];
  SpSystemCall call;
  gboolean is_whole, is_at_call = sp_cpu_get_adjacent_call (thread->tid, cpu, &call);
  gboolean waits = is_at_call && is_wait (thread->process->pid, &call);
  guint n = unwind (self, thread, cpu, addresses, &is_whole), n_on_top = 0, n_below = 0;

  for (guint i = 0; i < n; i++)
    {
      guint64 address = addresses[i] - (i > 0);
      const SpMapping *mapping = sp_process_lookup (self->process, SP_TIME_LATEST, address);

      if (addresses[i] == SP_CAPTURE_CONTEXT_USER)
        return FALSE;

      if (mapping != NULL && mapping->module == self->libc)
        *(i == n_on_top ? &n_on_top : &n_below) += 1;
      else if (is_whole && i == n - 1 && n_below > 0 && mapping != NULL &&
               mapping->module == self->executable)
        break;
      else if (n_below > 0 || is_risky (self, mapping, address, waits && call.number != SYS_futex))
        return FALSE;
    }

  /* Without the whole stack, only waiting shows that the thread is between two pieces of work. */
  return n_on_top < n && n_below <= MAX_START_FRAMES &&
         (waits || (is_whole &&
                    (n_on_top == 0 || (n_on_top == 1 && is_at_call && is_transfer (call.number)))));
}
