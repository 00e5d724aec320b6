/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Returns how many of the @size bytes could be read. */
gsize sp_thread_read_memory (gint32 pid, gint32 tid, guint64 address, void *data, gsize size);

/* The memory of a target, for walks that follow many pointers. It is read in blocks, which are kept
 * until the next sp_target_memory_open(). Nothing in it can be trusted, so each walk may read only
 * so much, and fails from then on.
 */
typedef struct _SpTargetMemory SpTargetMemory;

typedef gsize (*SpReadMemoryFunc) (guint64 address, void *data, gsize size, gpointer user_data);

SpTargetMemory *sp_target_memory_new (void);

/* For memory that is not that of a live process. */
SpTargetMemory *sp_target_memory_new_for_func (SpReadMemoryFunc func, gpointer user_data);

void sp_target_memory_free (SpTargetMemory *self);

/* Forgets what was read, and begins a walk in the process of the thread @tid. */
void sp_target_memory_open (SpTargetMemory *self, gint32 pid, gint32 tid);

/* Only forgets what was read. */
void sp_target_memory_refresh (SpTargetMemory *self);

/* Begins a walk in what has been read so far. */
void sp_target_memory_begin_walk (SpTargetMemory *self);

/* From now on, sp_target_memory_guard() appends to @guards (guint64), which is nullable. */
void sp_target_memory_set_guards (SpTargetMemory *self, GArray *guards);
gboolean sp_target_memory_has_guards (const SpTargetMemory *self);

/* Says that the frames of this walk depend on the word at @address, which the earlier such words
 * have led to. As long as all of them keep their values, the thread has the same frames. The
 * target itself will read it, so it must stay mapped for as long as the earlier ones stay the same.
 */
void sp_target_memory_guard (SpTargetMemory *self, guint64 address);

/* On failure, @data is all zeroes. */
gboolean sp_target_memory_read (SpTargetMemory *self, guint64 address, void *data, gsize size);

/* Appends as much of the @size bytes as there is, and keeps none of it. Returns how much that was.
 */
gsize
sp_target_memory_append (SpTargetMemory *self, guint64 address, gsize size, GByteArray *array);

/* NULL if it cannot be read, or is longer than @max_size. The result has a NUL after it. */
char *sp_target_memory_dup (SpTargetMemory *self, guint64 address, guint64 size, gsize max_size);

/* The same for a string that ends in a NUL. */
char *sp_target_memory_dup_string (SpTargetMemory *self, guint64 address, gsize max_size);

/* These give 0 for what cannot be read. */
#define SP_DEFINE_PEEK(bits)                                                        \
  static inline guint##bits sp_peek_u##bits (SpTargetMemory *self, guint64 address) \
  {                                                                                 \
    guint##bits value;                                                              \
    sp_target_memory_read (self, address, &value, sizeof value);                    \
    return value;                                                                   \
  }

SP_DEFINE_PEEK (8)
SP_DEFINE_PEEK (16)
SP_DEFINE_PEEK (32)
SP_DEFINE_PEEK (64)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpTargetMemory, sp_target_memory_free)
