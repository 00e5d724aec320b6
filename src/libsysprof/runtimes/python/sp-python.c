/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "process/sp-procfs-private.h"
#include "runtimes/python/sp-python-frames-private.h"

/* CPython keeps its frames on the heap, in a list for each thread. This file finds a thread's state
 * and the GIL.
 */

#define MAX_INTERPRETERS 64
#define MAX_THREADS 4096

/* How long a thread's name is taken to last, and the lack of a state. */
#define RECHECK_USEC 20000

/* The size of struct _gil_runtime_state, with the largest pthread types. */
#define GIL_SIZE 224

typedef struct
{
  gint32 inner_tid; /* as its own pid namespace has it */
  guint64 state;    /* the address of its PyThreadState, or 0 */
  guint64 newest;   /* the main interpreter's newest state, at the last search */
  gint64 searched_at;
  gint64 named_at;
} Thread;

typedef struct
{
  SpPythonHeap heap;
  GHashTable *codes;
  GHashTable *threads; /* by tid */
} Python;

static gboolean
python_recognize (SpBinary *binary)
{
  return sp_binary_find_export (binary, "PyEval_EvalFrameEx") != 0;
}

static gpointer
python_attach (SpBinary *binary, guint64 bias, char **problem)
{
  Python self = { .heap.runtime = bias + sp_binary_find_export (binary, "_PyRuntime") };

  if (!sp_python_layout_init (&self.heap.layout, binary, problem))
    return NULL;

  self.heap.code_type = bias + sp_binary_find_export (binary, "PyCode_Type");
  self.heap.string_type = bias + sp_binary_find_export (binary, "PyUnicode_Type");
  self.codes = sp_python_codes_new ();
  self.threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return g_memdup2 (&self, sizeof self);
}

static void
python_free (gpointer state)
{
  Python *self = state;

  g_hash_table_unref (self->codes);
  g_hash_table_unref (self->threads);
  g_free (self);
}

static guint64
follow (const Python *self, guint64 address, guint offset)
{
  return address != 0 ? sp_peek_u64 (self->heap.memory, address + offset) : 0;
}

static gboolean
belongs_to (const Python *self, guint64 state, gint32 inner_tid)
{
  /* Where glibc and musl keep the kernel's id in a pthread_t, on x86-64 and on aarch64. */
  static const guint places[] = { 0x2d0, 0xd0, 0x30, 0x20 };
  guint64 id = follow (self, state, self->heap.layout.thread_id);

  if (self->heap.layout.minor >= 11)
    return id == (guint64) inner_tid;

  for (guint i = 0; id != 0 && i < G_N_ELEMENTS (places); i++)
    if (sp_peek_u32 (self->heap.memory, id + places[i]) == (guint32) inner_tid)
      return TRUE;

  return FALSE;
}

/* A thread has a state in each interpreter that it has entered. One that runs no code has either no
 * frame, or from 3.15 on just one that ends every list.
 */
static gboolean
has_frames (const Python *self, guint64 state)
{
  const SpPythonLayout *layout = &self->heap.layout;
  guint64 frame = follow (self, state, layout->thread_frame);

  if (layout->cframe_previous != 0)
    frame = follow (self, frame, layout->cframe_frame);

  return (layout->minor >= 15 ? follow (self, frame, layout->frame_previous) : frame) != 0;
}

static guint64
search_states (const Python *self, gint32 inner_tid)
{
  const SpPythonLayout *layout = &self->heap.layout;
  guint64 interpreter = follow (self, self->heap.runtime, layout->runtime_interpreters), found = 0;

  for (guint i = 0, n_threads = 0; interpreter != 0 && i < MAX_INTERPRETERS; i++)
    {
      for (guint64 state = follow (self, interpreter, layout->interpreter_threads);
           state != 0 && n_threads < MAX_THREADS;
           state = follow (self, state, layout->thread_next), n_threads++)
        if (belongs_to (self, state, inner_tid) && has_frames (self, found = state))
          return state;

      interpreter = follow (self, interpreter, layout->interpreter_next);
    }

  return found;
}

static Thread *
find_thread (Python *self, gint32 tid, gint64 now)
{
  const SpPythonLayout *layout = &self->heap.layout;
  Thread *thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));
  SpProcStatus status;
  guint64 newest;

  if (thread != NULL && belongs_to (self, thread->state, thread->inner_tid) &&
      has_frames (self, thread->state))
    return thread;

  if (thread == NULL)
    {
      if (g_hash_table_size (self->threads) >= MAX_THREADS)
        g_hash_table_remove_all (self->threads);
      g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread = g_new0 (Thread, 1));
    }

  /* A thread of a native library would otherwise cause a search at each of its samples. */
  newest = follow (self, follow (self, self->heap.runtime, layout->runtime_interpreters),
                   layout->interpreter_threads);
  if (thread->state == 0 && newest == thread->newest && now < thread->searched_at + RECHECK_USEC &&
      !belongs_to (self, newest, thread->inner_tid))
    return thread;

  thread->inner_tid = sp_procfs_read_status (NULL, tid, &status, NULL) ? status.inner_tid : tid;
  thread->state = search_states (self, thread->inner_tid);
  thread->newest = newest;
  thread->searched_at = now;
  return thread;
}

static void
python_read (gpointer state,
             SpTargetMemory *memory,
             const SpStillThread *still,
             GByteArray *readings)
{
  gint64 now = g_get_monotonic_time ();
  Python *self = state;
  guint64 object;
  Thread *thread;

  self->heap.memory = memory;
  thread = find_thread (self, still->tid, now);
  if (thread->state == 0)
    return;

  object = sp_python_read_frames (&self->heap, self->codes, thread->state, readings);
  if (object == 0 || still->tid == still->pid || now < thread->named_at + RECHECK_USEC)
    return;

  thread->named_at = now;
  sp_python_read_thread_name (&self->heap, object, readings);
}

static gint32
find_tid (const Python *self, guint64 state)
{
  gpointer tid, thread;
  GHashTableIter iter;

  for (g_hash_table_iter_init (&iter, self->threads);
       g_hash_table_iter_next (&iter, &tid, &thread);)
    if (((Thread *) thread)->state == state &&
        belongs_to (self, state, ((Thread *) thread)->inner_tid))
      return GPOINTER_TO_INT (tid);

  return 0;
}

static const char *
python_find_lock (gpointer state, SpTargetMemory *memory, guint64 address, gint32 *holder)
{
  Python *self = state;
  const SpPythonLayout *layout = &self->heap.layout;
  guint holder_offset = layout->is_free_threaded ? 16 : 8;
  guint64 interpreter;

  self->heap.memory = memory;
  interpreter = follow (self, self->heap.runtime, layout->runtime_interpreters);

  for (guint i = 0; interpreter != 0 && i < MAX_INTERPRETERS; i++)
    {
      guint64 gil = layout->runtime_gil != 0 ? self->heap.runtime + layout->runtime_gil
                                             : follow (self, interpreter, layout->interpreter_gil);

      if (address - gil < GIL_SIZE)
        {
          *holder = find_tid (self, follow (self, gil, holder_offset));
          return "the GIL";
        }

      interpreter = follow (self, interpreter, layout->interpreter_next);
    }

  return NULL;
}

/* Most of a stripped interpreter has no names. Its frames would only stand in the way. */
static const SpRoleRule roles[] = {
  { "_PyEval_EvalFrameDefault", SP_ROLE_LOOP },
  { "_TAIL_CALL_", SP_ROLE_PLUMBING },
  { "_PyEval_Eval", SP_ROLE_PLUMBING },
  { "_PyEval_Vector", SP_ROLE_PLUMBING },
  { "PyEval_Eval", SP_ROLE_PLUMBING },
  { "_PyFunction_", SP_ROLE_PLUMBING },
  { "PyObject_Call", SP_ROLE_PLUMBING },
  { "_PyObject_Call", SP_ROLE_PLUMBING },
  { "_PyObject_FastCall", SP_ROLE_PLUMBING },
  { "_PyObject_MakeTpCall", SP_ROLE_PLUMBING },
  { "PyObject_Vectorcall", SP_ROLE_PLUMBING },
  { "_PyObject_Vectorcall", SP_ROLE_PLUMBING },
  { "PyVectorcall_", SP_ROLE_PLUMBING },
  { "_PyVectorcall_", SP_ROLE_PLUMBING },
  { "_Py_VectorCall", SP_ROLE_PLUMBING },
  { "_Py_BuiltinCall", SP_ROLE_PLUMBING },
  { "call_function", SP_ROLE_PLUMBING },
  { "cfunction_", SP_ROLE_PLUMBING },
  { "do_call_core", SP_ROLE_PLUMBING },
  { "function_code_fastcall", SP_ROLE_PLUMBING },
  { "gen_send_ex", SP_ROLE_PLUMBING },
  { "method_vectorcall", SP_ROLE_PLUMBING },
  { "gc_collect_main", SP_ROLE_COLLECTOR },
  { "_PyGC_Collect", SP_ROLE_COLLECTOR },
  { NULL, SP_ROLE_PLUMBING },
};

const SpRuntime sp_python_runtime = {
  .module = "[python]",
  .needs_stops = TRUE,
  .roles = roles,
  .recognize = python_recognize,
  .attach = python_attach,
  .free = python_free,
  .read = python_read,
  .find_lock = python_find_lock,
};
