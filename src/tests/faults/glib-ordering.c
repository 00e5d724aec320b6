/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <dlfcn.h>
#include <gio/gio.h>

/* GLib locks with futexes and atomics that ThreadSanitizer cannot see. These stand in front of its
 * functions, and tell the sanitizer what each one orders.
 */

void __tsan_acquire (void *address);
void __tsan_release (void *address);

#define REAL(name) ((__typeof__ (&(name))) find_real (#name, &real))

/* Calls with one @token are in order. The second form is for those that wait for another. */
#define WRAP(name, token, parameters, ...) \
  void (name) parameters                   \
  {                                        \
    static void *real;                     \
                                           \
    __tsan_release ((void *) (token));     \
    __tsan_acquire ((void *) (token));     \
    REAL (name) (__VA_ARGS__);             \
  }

#define WRAP_WAIT(Result, name, token, parameters, ...) \
  Result (name) parameters                              \
  {                                                     \
    static void *real;                                  \
    Result result;                                      \
                                                        \
    __tsan_release ((void *) (token));                  \
    result = REAL (name) (__VA_ARGS__);                 \
    __tsan_acquire ((void *) (token));                  \
    return result;                                      \
  }

static void *
find_real (const char *name, void **cache)
{
  if (__atomic_load_n (cache, __ATOMIC_RELAXED) == NULL)
    __atomic_store_n (cache, dlsym (RTLD_NEXT, name), __ATOMIC_RELAXED);
  return __atomic_load_n (cache, __ATOMIC_RELAXED);
}

void
g_mutex_lock (GMutex *mutex)
{
  static void *real;

  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  static void *real;
  gboolean is_locked = REAL (g_mutex_trylock) (mutex);

  if (is_locked)
    __tsan_acquire (mutex);
  return is_locked;
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  static void *real;

  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

/* clang-format off */
WRAP (g_mutex_unlock, mutex, (GMutex *mutex), mutex)
WRAP_WAIT (gboolean, g_cond_wait_until, mutex, (GCond *cond, GMutex *mutex, gint64 end_time), cond, mutex, end_time)
WRAP (g_async_queue_push, queue, (GAsyncQueue *queue, gpointer data), queue, data)
WRAP_WAIT (gpointer, g_async_queue_pop, queue, (GAsyncQueue *queue), queue)
WRAP_WAIT (gpointer, g_async_queue_try_pop, queue, (GAsyncQueue *queue), queue)
WRAP_WAIT (gpointer, g_async_queue_timeout_pop, queue, (GAsyncQueue *queue, guint64 timeout), queue, timeout)
WRAP_WAIT (gboolean, g_once_init_enter, location, (volatile void *location), location)
WRAP (g_once_init_leave, location, (volatile void *location, gsize result), location, result)
WRAP_WAIT (gpointer, g_once_impl, once, (GOnce *once, GThreadFunc func, gpointer arg), once, func, arg)
WRAP (g_object_unref, object, (gpointer object), object)
WRAP (g_atomic_rc_box_release_full, mem_block, (gpointer mem_block, GDestroyNotify clear_func), mem_block, clear_func)
WRAP (g_source_set_ready_time, source, (GSource *source, gint64 ready_time), source, ready_time)

/* GTask hands over to its pool, and back to the main context, through these. */
static char to_pool, to_context;
WRAP_WAIT (gboolean, g_thread_pool_push, &to_pool, (GThreadPool *pool, gpointer data, GError **error), pool, data, error)
WRAP (g_private_set, &to_pool, (GPrivate *key, gpointer value), key, value)
WRAP_WAIT (guint, g_source_attach, &to_context, (GSource *source, GMainContext *context), source, context)
WRAP (g_main_context_push_thread_default, &to_context, (GMainContext *context), context)
/* clang-format on */
