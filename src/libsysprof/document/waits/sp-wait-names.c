/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What the names in a stack say about a wait that was not observed, or was seen only as a futex. */

#include "document/waits/sp-wait-graph-private.h"

/* Further out, a name is that of a caller which may wait for anything. */
#define MAX_USER_FRAMES 8
#define MAX_RUNTIME_FRAMES 20

typedef struct
{
  const char *text;
  SpWaitCause cause;
} Clue;

/* Whole names of the kernel, the C library and Go's runtime. */
static const Clue system_clues[] = {
  { "futex_wait", SP_WAIT_CAUSE_CONDITION },
  { "do_futex", SP_WAIT_CAUSE_CONDITION },
  { "runtime.futex", SP_WAIT_CAUSE_CONDITION },
  { "runtime.futex.abi0", SP_WAIT_CAUSE_CONDITION },
  { "do_semtimedop", SP_WAIT_CAUSE_CONDITION },
  { "futex_lock_pi", SP_WAIT_CAUSE_LOCK },
  { "locks_lock_inode_wait", SP_WAIT_CAUSE_LOCK },
  { "fcntl_setlk", SP_WAIT_CAUSE_LOCK },
  { "do_wait", SP_WAIT_CAUSE_CHILD },
  { "wait4", SP_WAIT_CAUSE_CHILD },
  { "pipe_read", SP_WAIT_CAUSE_PIPE },
  { "pipe_write", SP_WAIT_CAUSE_PIPE },
  { "anon_pipe_read", SP_WAIT_CAUSE_PIPE },
  { "anon_pipe_write", SP_WAIT_CAUSE_PIPE },
  { "sk_wait_data", SP_WAIT_CAUSE_SOCKET },
  { "sk_stream_wait_memory", SP_WAIT_CAUSE_SOCKET },
  { "sock_alloc_send_pskb", SP_WAIT_CAUSE_SOCKET },
  { "unix_stream_read_generic", SP_WAIT_CAUSE_SOCKET },
  { "sock_recvmsg", SP_WAIT_CAUSE_SOCKET },
  { "sock_read_iter", SP_WAIT_CAUSE_SOCKET },
  { "inet_stream_connect", SP_WAIT_CAUSE_SOCKET },
  { "filemap_read", SP_WAIT_CAUSE_FILE },
  { "generic_perform_write", SP_WAIT_CAUSE_FILE },
  { "do_fsync", SP_WAIT_CAUSE_FILE },
  { "fsync", SP_WAIT_CAUSE_FILE },
  { "fdatasync", SP_WAIT_CAUSE_FILE },
  { "path_openat", SP_WAIT_CAUSE_FILE },
  { "handle_mm_fault", SP_WAIT_CAUSE_PAGE_FAULT },
  { "do_nanosleep", SP_WAIT_CAUSE_SLEEP },
  { "clock_nanosleep", SP_WAIT_CAUSE_SLEEP },
  { "nanosleep", SP_WAIT_CAUSE_SLEEP },
  { "runtime.usleep", SP_WAIT_CAUSE_SLEEP },
  { "runtime.usleep.abi0", SP_WAIT_CAUSE_SLEEP },
  { "do_epoll_wait", SP_WAIT_CAUSE_EVENTS },
  { "epoll_wait", SP_WAIT_CAUSE_EVENTS },
  { "do_select", SP_WAIT_CAUSE_EVENTS },
  { "do_sys_poll", SP_WAIT_CAUSE_EVENTS },
  { "poll", SP_WAIT_CAUSE_EVENTS },
  { "sigsuspend", SP_WAIT_CAUSE_EVENTS },
  { "inet_csk_accept", SP_WAIT_CAUSE_EVENTS },
};

/* Parts of the names of those that wait on a futex, in glibc, GLib and Rust. */
static const Clue futex_clues[] = {
  { "lll_lock_wait", SP_WAIT_CAUSE_LOCK },      { "pthread_mutex_", SP_WAIT_CAUSE_LOCK },
  { "pthread_rwlock_", SP_WAIT_CAUSE_LOCK },    { "g_mutex_lock", SP_WAIT_CAUSE_LOCK },
  { "g_bit_lock", SP_WAIT_CAUSE_LOCK },         { "Mutex::lock", SP_WAIT_CAUSE_LOCK },
  { "Mutex>::lock", SP_WAIT_CAUSE_LOCK },       { "RwLock>::", SP_WAIT_CAUSE_LOCK },
  { "Condvar>::", SP_WAIT_CAUSE_CONDITION },    { "RwLock::", SP_WAIT_CAUSE_LOCK },
  { "pthread_cond_", SP_WAIT_CAUSE_CONDITION }, { "g_cond_wait", SP_WAIT_CAUSE_CONDITION },
  { "Condvar::", SP_WAIT_CAUSE_CONDITION },     { "sem_wait", SP_WAIT_CAUSE_CONDITION },
  { "pthread_join", SP_WAIT_CAUSE_JOIN },       { "pthread_clockjoin", SP_WAIT_CAUSE_JOIN },
};

/* Beginnings of names in HotSpot, which parks a thread on a condition whatever it waits for. */
static const Clue parking_clues[] = {
  { "ObjectMonitor::enter", SP_WAIT_CAUSE_LOCK },
  { "ObjectMonitor::EnterI", SP_WAIT_CAUSE_LOCK },
  { "java.util.concurrent.locks.ReentrantLock.lock", SP_WAIT_CAUSE_LOCK },
  { "java.util.concurrent.locks.ReentrantReadWriteLock$", SP_WAIT_CAUSE_LOCK },
  { "java.lang.Thread.join", SP_WAIT_CAUSE_JOIN },
  { "java.lang.Thread.sleep", SP_WAIT_CAUSE_SLEEP },
};

/* A byte of the cache is a cause, and these. */
#define IS_CACHED 0x80
#define IS_FUTEX_CLUE 0x40

static guint8
find_clue (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (system_clues); i++)
    if (g_str_equal (name, system_clues[i].text))
      return IS_CACHED | system_clues[i].cause;

  for (guint i = 0; i < G_N_ELEMENTS (futex_clues); i++)
    if (strstr (name, futex_clues[i].text) != NULL)
      return IS_CACHED | IS_FUTEX_CLUE | futex_clues[i].cause;

  return IS_CACHED;
}

SpWaitCause
sp_stack_refine_cause (SpDocument *document, guint32 stack, SpWaitCause cause, guint8 *cache)
{
  guint n_user_frames = 0;

  for (; stack != SP_NO_ID && n_user_frames < MAX_USER_FRAMES &&
         (cause == SP_WAIT_CAUSE_UNKNOWN || cause == SP_WAIT_CAUSE_CONDITION);
       stack = document->stacks.stacks[stack].caller)
    {
      guint32 id = sp_document_function_of (document, document->stacks.stacks[stack].item);
      const SpDocumentFunction *function = sp_document_function_at (document, id);

      if (cache[id] == 0)
        cache[id] = find_clue (function->name);

      /* g_mutex_lock() jumps to a function that is not exported. GLib's other users of futexes are.
       */
      if (cause == SP_WAIT_CAUSE_CONDITION && n_user_frames == 1 && function->unnamed &&
          g_str_has_prefix (sp_document_get_module (document, function->module)->name,
                            "libglib-2."))
        return SP_WAIT_CAUSE_LOCK;

      if (cache[id] & IS_FUTEX_CLUE)
        return cache[id] & ~(IS_CACHED | IS_FUTEX_CLUE);
      if (cause == SP_WAIT_CAUSE_UNKNOWN)
        cause = cache[id] & ~IS_CACHED;
      n_user_frames += function->kind != SP_CODE_KIND_KERNEL;
    }

  return cause;
}

SpWaitCause
sp_stack_find_parking_cause (SpDocument *document, guint32 stack)
{
  for (guint n_user_frames = 0; stack != SP_NO_ID && n_user_frames < MAX_RUNTIME_FRAMES;
       stack = document->stacks.stacks[stack].caller)
    {
      const SpDocumentFunction *function = sp_document_function_at (
          document, sp_document_function_of (document, document->stacks.stacks[stack].item));

      for (guint i = 0; i < G_N_ELEMENTS (parking_clues); i++)
        if (g_str_has_prefix (function->name, parking_clues[i].text))
          return parking_clues[i].cause;
      n_user_frames += function->kind != SP_CODE_KIND_KERNEL;
    }

  return SP_WAIT_CAUSE_UNKNOWN;
}

/* A packet to this machine is received as its sender lets soft interrupts run again. */
gboolean
sp_stack_sends_packet (SpDocument *document, guint32 stack)
{
  gboolean sends = FALSE;

  for (; stack != SP_NO_ID; stack = document->stacks.stacks[stack].caller)
    {
      const SpDocumentFunction *function = sp_document_function_at (
          document, sp_document_function_of (document, document->stacks.stacks[stack].item));

      if (function->kind != SP_CODE_KIND_KERNEL)
        break;
      if (strstr (function->name, "irq_exit") != NULL)
        return FALSE;
      sends |= g_str_has_suffix (function->name, "_xmit") ||
               g_str_has_suffix (function->name, "sendmsg");
    }

  return sends;
}
