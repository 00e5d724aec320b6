/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "sp-ring-protocol-private.h"

/* The writing end of one thread's ring buffer. The struct lives in MADV_WIPEONFORK memory, so a
 * forked child sees it zeroed, finds no room in it, and creates a ring of its own. When a thread
 * has ended, a new thread reuses its client.
 *
 * Nothing here calls malloc(), and any of it may be interrupted by a signal handler that also
 * writes records. The handler's records are kept in @spill until the interrupted record is
 * complete.
 */
typedef struct SpRingClient
{
  uint8_t *at;
  uint8_t *limit; /* writing past this needs a check for free room */
  uintptr_t busy; /* the stack address of the write in progress, or 0 */
  size_t n_spilled;
  SpRingHeader *header;
  uint8_t *body;
  uint32_t epoch; /* the sp_ring_epoch for which the ring was made */
  uint32_t stamp; /* free for the SpRingUser to use; 0 in a new ring */
  uint32_t span;  /* how much of the ring is used */
  uint64_t lap_start;

  uint8_t *spill;
  size_t n_unspilled;
  bool is_listed;
  struct SpRingClient *next;
  pthread_mutex_t owner; /* a robust mutex, held for as long as the thread lives */

  _Alignas(16) uint64_t extra[]; /* free for the SpRingUser to use; zeroed in a new ring */
} SpRingClient;

/* Describes the code that writes to the rings: the collector API, or a preloaded module. */
typedef struct
{
  SpRingKind kind;
  size_t extra_size;
  /* Writes the first records of a thread, or is NULL. */
  void (*begin_thread) (void);
} SpRingUser;

typedef enum
{
  SP_RING_STATE_UNKNOWN,
  SP_RING_STATE_OFF,
  SP_RING_STATE_ON,
} SpRingState;

#pragma GCC visibility push(hidden)

/* Each program or module that links this code must define this variable. */
extern const SpRingUser sp_ring_user;

extern __thread SpRingClient *sp_ring_client;
extern SpRingState sp_ring_state;
extern uint32_t sp_ring_epoch; /* counts the recorders that the process has had */
extern bool sp_ring_uses_ticks;

/* sp_ring_look_for_recorder() returns whether a recorder is listening. None of these functions
 * changes errno.
 */
bool sp_ring_look_for_recorder (void);
SpRingClient *sp_ring_client_attach (void);
void *sp_ring_client_reserve_slowly (SpRingClient *self, size_t size, uintptr_t here);
void sp_ring_client_commit_slowly (SpRingClient *self, void *record);
void sp_ring_client_wait_until_read (SpRingClient *self);

#pragma GCC visibility pop

#define SP_RING_UNLIKELY(condition) __builtin_expect (!!(condition), 0)
#define SP_RING_BARRIER() __atomic_signal_fence (__ATOMIC_SEQ_CST)

static inline bool
sp_ring_is_off (void)
{
  return __atomic_load_n (&sp_ring_state, __ATOMIC_RELAXED) == SP_RING_STATE_OFF;
}

/* This thread's ring, or NULL if nobody records. */
static inline SpRingClient *
sp_ring_client_get (void)
{
  SpRingClient *self;

  if (sp_ring_is_off ())
    return NULL;

  self = sp_ring_client;
  return SP_RING_UNLIKELY (self == NULL ||
                           self->epoch != __atomic_load_n (&sp_ring_epoch, __ATOMIC_RELAXED))
             ? sp_ring_client_attach ()
             : self;
}

/* Reserves @size bytes, a multiple of 8 up to 64 KiB. The caller fills them and then calls
 * sp_ring_client_commit(). Waits if the ring is full. Returns NULL if the recorder is gone.
 */
static inline void *
sp_ring_client_reserve (SpRingClient *self, size_t size)
{
  uintptr_t here = (uintptr_t) __builtin_frame_address (0);

  if (!SP_RING_UNLIKELY (self->busy != 0))
    {
      self->busy = here;
      SP_RING_BARRIER ();
      if (!SP_RING_UNLIKELY (self->at + size > self->limit))
        return self->at;
      self->busy = 0;
    }

  return sp_ring_client_reserve_slowly (self, size, here);
}

static inline void
sp_ring_client_publish (SpRingClient *self, size_t size)
{
  self->at += size;
  __atomic_store_n (&self->header->tail, self->at - self->body, __ATOMIC_RELEASE);
}

static inline void
sp_ring_client_commit (SpRingClient *self, void *record, size_t size)
{
  if (!SP_RING_UNLIKELY (record != self->at))
    {
      sp_ring_client_publish (self, size);
      SP_RING_BARRIER ();
      self->busy = 0;
      SP_RING_BARRIER ();
      if (!SP_RING_UNLIKELY (self->n_spilled != 0))
        return;
      record = NULL;
    }

  sp_ring_client_commit_slowly (self, record);
}

static inline uint64_t
sp_ring_now (void)
{
  return sp_ring_uses_ticks ? sp_ring_read_ticks () : sp_ring_read_nanoseconds ();
}

/* Writes a record: one word with the time and the type, followed by @n_words words. */
static inline void
sp_ring_client_write (SpRingClient *self,
                      SpRecordType type,
                      uint64_t now,
                      const uint64_t *words,
                      size_t n_words)
{
  uint64_t *record = sp_ring_client_reserve (self, 8 * (1 + n_words));

  if (SP_RING_UNLIKELY (record == NULL))
    return;

  record[0] = now << SP_RECORD_TYPE_BITS | type;
  for (size_t i = 0; i < n_words; i++)
    record[1 + i] = words[i];
  sp_ring_client_commit (self, record, 8 * (1 + n_words));
}
