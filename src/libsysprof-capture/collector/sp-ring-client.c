/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sp-ring-link-private.h"

/* The recorder is woken each time this much has been written, unless it keeps up by itself. */
#define WAKE_BYTES (SP_RING_SIZE / 4)
#define WAIT_NS (50 * 1000 * 1000)
/* How many waits of WAIT_NS to allow before giving up on a recorder that cannot be reached through
 * the socket and whose heartbeat has stopped.
 */
#define MAX_SILENT_WAITS 40
/* The size of the buffer for records that signal handlers write. This reserves address space only:
 * a page is allocated when a handler first writes to it.
 */
#define SPILL_SIZE (sizeof (void *) == 8 ? (size_t) 64 << 20 : (size_t) 1 << 20)
/* The kernel's signal frame alone takes more stack than this. Code that is not at least this much
 * deeper than an earlier write cannot be a handler that interrupted that write.
 */
#define SAME_DEPTH 512

typedef struct
{
  uint32_t size;
  uint32_t committed;
} SpillEntry;

__thread SpRingClient *sp_ring_client;

/* Points to the head of the list of this process's clients. The head is in an MADV_WIPEONFORK page,
 * so a forked child starts with an empty list.
 */
static SpRingClient **rings;

static void *
map_wiped_on_fork (size_t size)
{
  void *memory = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (memory == MAP_FAILED)
    return NULL;
  if (madvise (memory, size, MADV_WIPEONFORK) == 0)
    return memory;

  munmap (memory, size);
  return NULL;
}

static SpRingClient **
get_rings (void)
{
  SpRingClient **list = __atomic_load_n (&rings, __ATOMIC_ACQUIRE), **fresh;

  if (list != NULL || (fresh = map_wiped_on_fork (sizeof *fresh)) == NULL)
    return list;
  if (__atomic_compare_exchange_n (&rings, &list, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return fresh;

  munmap (fresh, sizeof *fresh);
  return list;
}

/* The file size limit holds for a memfd too, and going past it ends the program with SIGXFSZ. */
static bool
may_create_file (size_t size)
{
  struct rlimit limit;

  return getrlimit (RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size;
}

/* Maps a new ring and hands it to the recorder. */
static SpRingHeader *
create_ring (void)
{
  size_t page = getpagesize (), span = page + 2 * (size_t) SP_RING_SIZE;
  int fd = memfd_create ("sysprof-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  uint8_t *memory = MAP_FAILED;
  int code = ENOMEM;

  if (fd < 0)
    return NULL;

  if (!may_create_file (page + SP_RING_SIZE))
    code = EFBIG;
  else if (ftruncate (fd, page + SP_RING_SIZE) == 0 &&
           fcntl (fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0 &&
           (memory = mmap (NULL, span, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) != MAP_FAILED &&
           mmap (memory + page + SP_RING_SIZE, SP_RING_SIZE, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_FIXED, fd, page) != MAP_FAILED)
    {
      *(SpRingHeader *) memory = (SpRingHeader){ .offset = page, .size = SP_RING_SIZE };
      code = sp_ring_link_send (fd);
    }

  syscall (SYS_close, fd);
  if (code == 0)
    return (SpRingHeader *) memory;

  if (code == ECONNREFUSED || code == EFBIG)
    __atomic_store_n (&sp_ring_state, SP_RING_STATE_OFF, __ATOMIC_RELAXED);
  if (memory != MAP_FAILED)
    munmap (memory, span);
  return NULL;
}

/* Gives this thread a client with a new ring. If @self is not NULL, it is a client without a ring,
 * such as one that a fork has zeroed, and its memory is reused.
 */
static SpRingClient *
create_client (SpRingClient **list, SpRingClient *self)
{
  pthread_mutexattr_t robust;

  if (self == NULL && (self = map_wiped_on_fork (sizeof *self + sp_ring_user.extra_size)) == NULL)
    return NULL;

  /* If no ring can be created, the client is still returned, so that the next attempt reuses its
   * memory.
   */
  self->header = create_ring ();
  if (self->header == NULL)
    return self;

  self->at = self->limit = self->body = (uint8_t *) self->header + getpagesize ();
  pthread_mutexattr_init (&robust);
  pthread_mutexattr_setrobust (&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init (&self->owner, &robust);
  pthread_mutex_lock (&self->owner);

  self->next = __atomic_load_n (list, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n (list, &self->next, self, true, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED))
    ;
  return self;
}

/* Takes over the client of a thread that has ended, if there is one. A thread can still write after
 * all its destructors have run, so the only safe sign of its end is the kernel's: the robust mutex
 * gives EOWNERDEAD.
 */
static SpRingClient *
adopt_client (SpRingClient **list)
{
  for (SpRingClient *self = __atomic_load_n (list, __ATOMIC_ACQUIRE); self != NULL;
       self = self->next)
    if (pthread_mutex_trylock (&self->owner) == EOWNERDEAD)
      {
        pthread_mutex_consistent (&self->owner);
        self->busy = 0;
        sp_ring_client_commit_slowly (self, NULL);
        return self;
      }

  return NULL;
}

SpRingClient *
sp_ring_client_attach (void)
{
  int saved = errno;
  SpRingClient *self, *adopted, **list;
  sigset_t all, before;

  if (!sp_ring_look_for_recorder ())
    return NULL;

  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);

  /* Read this only now that signals are blocked: a handler may have attached the thread since the
   * caller looked.
   */
  self = sp_ring_client;
  if ((self == NULL || self->header == NULL) && (list = get_rings ()) != NULL)
    {
      adopted = adopt_client (list);
      sp_ring_client = self = adopted != NULL ? adopted : create_client (list, self);
      if (self != NULL && self->header != NULL && sp_ring_user.begin_thread != NULL)
        sp_ring_user.begin_thread ();
    }

  pthread_sigmask (SIG_SETMASK, &before, NULL);
  errno = saved;
  return self != NULL && self->header != NULL ? self : NULL;
}

static void
count_missing (SpRingClient *self, int change)
{
  __atomic_add_fetch (&self->header->missing, change, __ATOMIC_RELAXED);
}

/* Moves the limit so that @size bytes fit. Returns false if the recorder is gone. */
static bool
make_room (SpRingClient *self, size_t size)
{
  SpRingHeader *header = self->header;

  if (self->at >= self->body + SP_RING_SIZE)
    {
      self->limit = self->body;
      SP_RING_BARRIER ();
      self->at -= SP_RING_SIZE;
    }

  for (unsigned n_silent = 0; n_silent < MAX_SILENT_WAITS && !sp_ring_is_off ();)
    {
      uint32_t heartbeat = __atomic_load_n (&header->heartbeat, __ATOMIC_RELAXED);
      uint32_t head = __atomic_load_n (&header->head, __ATOMIC_ACQUIRE);
      size_t used = (self->at - self->body - head) % (size_t) SP_RING_SIZE;
      size_t room = SP_RING_SIZE - used - 8;
      int code = used >= WAKE_BYTES / 2 ? sp_ring_link_send (-1) : 0;

      if (room >= size)
        {
          self->limit = self->at + (room < WAKE_BYTES ? room : WAKE_BYTES);
          return true;
        }

      __atomic_store_n (&header->waiting, 1, __ATOMIC_SEQ_CST);

      /* Give up if the recorder has read the message that announced this ring and still has not
       * begun to read the ring: it has refused the ring.
       */
      if (heartbeat == 0 && sp_ring_link_is_read (&header->head, head, WAIT_NS) &&
          __atomic_load_n (&header->heartbeat, __ATOMIC_SEQ_CST) == 0)
        break;

      syscall (SYS_futex, &header->head, FUTEX_WAIT, head, &(struct timespec){ 0, WAIT_NS });

      /* A sandbox can block the socket while the recorder goes on reading the ring, so a changed
       * heartbeat also shows that the recorder is alive.
       */
      if (code == 0 || heartbeat != __atomic_load_n (&header->heartbeat, __ATOMIC_RELAXED))
        n_silent = 0;
      else
        n_silent += code == ECONNREFUSED ? MAX_SILENT_WAITS / 8 : 1;
    }

  count_missing (self, 1);
  __atomic_store_n (&sp_ring_state, SP_RING_STATE_OFF, __ATOMIC_RELAXED);
  return false;
}

static void *
reserve_in_spill (SpRingClient *self, size_t size)
{
  SpillEntry *entry;
  size_t offset;

  count_missing (self, 1);
  if (self->spill == NULL)
    {
      uint8_t *memory = mmap (NULL, SPILL_SIZE, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

      if (memory == MAP_FAILED)
        return NULL;
      if (!__atomic_compare_exchange_n (&self->spill, &(uint8_t *){ NULL }, memory, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        munmap (memory, SPILL_SIZE);
    }

  offset = __atomic_fetch_add (&self->n_spilled, sizeof *entry + size, __ATOMIC_RELAXED);
  if (offset + sizeof *entry + size > SPILL_SIZE)
    return NULL;

  entry = (SpillEntry *) (self->spill + offset);
  entry->size = size;
  return entry + 1;
}

/* Moves the records that signal handlers left in the spill buffer into the ring. The caller must
 * have set self->busy.
 */
static void
unspill (SpRingClient *self)
{
  for (size_t end; (end = __atomic_load_n (&self->n_spilled, __ATOMIC_RELAXED)) != 0;)
    {
      SpillEntry *entry = (SpillEntry *) (self->spill + self->n_unspilled);
      size_t size;

      if (self->n_unspilled >= end || self->n_unspilled >= SPILL_SIZE)
        {
          if (__atomic_compare_exchange_n (&self->n_spilled, &end, 0, false, __ATOMIC_RELAXED,
                                           __ATOMIC_RELAXED))
            self->n_unspilled = 0;
          continue;
        }

      /* An entry that was reserved but never filled in is all zeroes, so it is read as a series of
       * empty entries and skipped.
       */
      size = entry->size;
      if (entry->committed && (self->at + size <= self->limit || make_room (self, size)))
        {
          memcpy (self->at, entry + 1, size);
          sp_ring_client_publish (self, size);
          count_missing (self, -1);
        }

      self->n_unspilled += sizeof *entry + size;
      memset (entry, 0, sizeof *entry + size);
    }
}

/* Whether the write that set self->busy will never resume, because a signal handler interrupted it
 * and then called longjmp(). @here is the caller's stack address. A handler that is still running
 * would be deeper in the stack than that write, or on the alternate stack.
 */
static bool
is_abandoned (SpRingClient *self, uintptr_t here)
{
  stack_t alternate;

  return here + SAME_DEPTH > self->busy && sigaltstack (NULL, &alternate) == 0 &&
         !(alternate.ss_flags & SS_ONSTACK);
}

void *
sp_ring_client_reserve_slowly (SpRingClient *self, size_t size, uintptr_t here)
{
  int saved = errno;
  void *record = NULL;

  if (self->header == NULL)
    return NULL;

  if (self->busy != 0 && !is_abandoned (self, here))
    record = reserve_in_spill (self, size);
  else
    {
      self->busy = here;
      SP_RING_BARRIER ();
      unspill (self);
      if (make_room (self, size))
        record = self->at;
      else
        self->busy = 0;
    }

  errno = saved;
  return record;
}

void
sp_ring_client_commit_slowly (SpRingClient *self, void *record)
{
  int saved = errno;

  if (self->header == NULL)
    return;

  if (record != NULL)
    {
      ((SpillEntry *) record)[-1].committed = true;
      return;
    }

  while (self->n_spilled != 0)
    {
      self->busy = (uintptr_t) __builtin_frame_address (0);
      SP_RING_BARRIER ();
      unspill (self);
      SP_RING_BARRIER ();
      self->busy = 0;
      SP_RING_BARRIER ();
    }

  errno = saved;
}
