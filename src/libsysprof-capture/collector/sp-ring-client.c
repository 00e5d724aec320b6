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

/* A thread of a preloaded module begins with this much of its ring. That doubles whenever the
 * thread fills it quickly, until the threads of the process have together grown by MAX_GROWTH.
 */
#define FIRST_SPAN (32 * 1024)
#define MAX_GROWTH (12 << 20)
#define QUICK_LAP_NS (100 * 1000 * 1000)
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

/* It is in an MADV_WIPEONFORK page, so a forked child starts afresh. */
typedef struct
{
  SpRingClient *clients;
  SpRingHeader *last_ring;
  size_t growth;
  uint64_t birth;
} Process;

static Process *process;

/* A forked child still has its parent's rings. */
static SpRingHeader *last_ring_of_family;

static void *
map_wiped_on_fork (size_t size)
{
  void *memory =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

  if (memory == MAP_FAILED)
    return NULL;
  if (madvise (memory, size, MADV_WIPEONFORK) == 0)
    return memory;

  munmap (memory, size);
  return NULL;
}

static bool
ensure_process (void)
{
  Process *fresh;

  if (__atomic_load_n (&process, __ATOMIC_ACQUIRE) != NULL)
    return true;
  if ((fresh = map_wiped_on_fork (sizeof *fresh)) == NULL)
    return false;

  if (!__atomic_compare_exchange_n (&process, &(Process *){ NULL }, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
    munmap (fresh, sizeof *fresh);
  return true;
}

/* The file size limit holds for a memfd too, and going past it ends the program with SIGXFSZ. */
static bool
may_create_file (size_t size)
{
  struct rlimit limit;

  return getrlimit (RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size;
}

/* Maps a new ring, hands it to the recorder, and stores its header. Returns 0 or an errno. */
static int
create_ring (void *header)
{
  size_t page = getpagesize (), size = page + SP_RING_SIZE;
  int fd = memfd_create ("sysprof-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  SpRingHeader *memory = MAP_FAILED;
  int code = ENOMEM;

  if (fd < 0)
    return errno;

  if (!may_create_file (size))
    code = EFBIG;
  else if (ftruncate (fd, (off_t) size) == 0 &&
           fcntl (fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0 &&
           (memory = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) != MAP_FAILED)
    {
      __atomic_compare_exchange_n (&process->birth, &(uint64_t){ 0 }, sp_ring_read_nanoseconds (),
                                   false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
      *memory = (SpRingHeader){ .offset = page, .size = SP_RING_SIZE, .birth = process->birth };
      code = sp_ring_link_send (fd);
    }

  syscall (SYS_close, fd);
  if (code == 0)
    *(SpRingHeader **) header = memory;
  else if (memory != MAP_FAILED)
    munmap (memory, size);
  return code;
}

/* Says through some other ring that events are missing. Trying again at each event would slow the
 * program to a crawl, so the process gives up.
 */
static void
give_up (void)
{
  if (process->last_ring != NULL)
    __atomic_add_fetch (&process->last_ring->missing, 1, __ATOMIC_RELAXED);
  else if (last_ring_of_family != NULL)
    __atomic_store_n (&last_ring_of_family->lost_children, 1, __ATOMIC_RELAXED);

  __atomic_store_n (&sp_ring_state, SP_RING_STATE_OFF, __ATOMIC_RELAXED);
}

/* Gives @self a ring for the present recorder. */
static void
renew_ring (SpRingClient *self, uint32_t epoch)
{
  SpRingHeader *old = self->header;

  if (sp_ring_link_run_with_descriptors (create_ring, &self->header) != 0)
    {
      give_up ();
      return;
    }

  self->header->client = (uintptr_t) self;
  self->header->client_size = sizeof *self + sp_ring_user.extra_size;
  process->last_ring = last_ring_of_family = self->header;
  if (old != NULL)
    {
      munmap (self->body, SP_RING_SIZE);
      memset (self->extra, 0, sp_ring_user.extra_size);
    }

  self->at = self->limit = self->body = (uint8_t *) self->header + getpagesize ();
  self->epoch = epoch;
  self->stamp = 0;
  self->lap_start = sp_ring_read_nanoseconds ();
  if (self->span == 0)
    self->span = sp_ring_user.kind == SP_RING_FRAMES ? SP_RING_SIZE : FIRST_SPAN;
}

/* Gives this thread a client without a ring. If @self is not NULL, it is one that a fork has
 * zeroed, and its memory is reused.
 */
static SpRingClient *
create_client (SpRingClient *self)
{
  pthread_mutexattr_t robust;

  if (self == NULL && (self = map_wiped_on_fork (sizeof *self + sp_ring_user.extra_size)) == NULL)
    return NULL;

  self->is_listed = true;
  pthread_mutexattr_init (&robust);
  pthread_mutexattr_setrobust (&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init (&self->owner, &robust);
  pthread_mutex_lock (&self->owner);

  self->next = __atomic_load_n (&process->clients, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n (&process->clients, &self->next, self, true, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED))
    ;
  return self;
}

/* Takes over the client of a thread that has ended, if there is one. A thread can still write after
 * all its destructors have run, so the only safe sign of its end is the kernel's: the robust mutex
 * gives EOWNERDEAD.
 */
static SpRingClient *
adopt_client (void)
{
  for (SpRingClient *self = __atomic_load_n (&process->clients, __ATOMIC_ACQUIRE); self != NULL;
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
  SpRingClient *self;
  uint32_t epoch;
  sigset_t all, before;

  if (!sp_ring_look_for_recorder ())
    return NULL;

  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);

  /* Read this only now that signals are blocked: a handler may have attached the thread since the
   * caller looked.
   */
  self = sp_ring_client;
  epoch = __atomic_load_n (&sp_ring_epoch, __ATOMIC_ACQUIRE);
  if ((self == NULL || self->epoch != epoch) && ensure_process ())
    {
      if (self == NULL || !self->is_listed)
        sp_ring_client = self = adopt_client () ?: create_client (self);

      if (self == NULL)
        give_up ();
      else if (self->epoch != epoch)
        renew_ring (self, epoch);

      if (self != NULL && self->epoch == epoch && sp_ring_user.begin_thread != NULL)
        sp_ring_user.begin_thread ();
    }

  pthread_sigmask (SIG_SETMASK, &before, NULL);
  errno = saved;
  return self != NULL && self->epoch == epoch ? self : NULL;
}

static void
count_missing (SpRingClient *self, int change)
{
  __atomic_add_fetch (&self->header->missing, change, __ATOMIC_RELAXED);
}

/* Goes back to the start of the ring. */
static void
wrap (SpRingClient *self, bool has_waited)
{
  uint64_t now = sp_ring_read_nanoseconds ();

  if (self->span < SP_RING_SIZE && (has_waited || now - self->lap_start < QUICK_LAP_NS) &&
      __atomic_load_n (&process->growth, __ATOMIC_RELAXED) + self->span <= MAX_GROWTH)
    {
      __atomic_add_fetch (&process->growth, self->span, __ATOMIC_RELAXED);
      self->span *= 2;
    }

  self->lap_start = now;
  self->header->wrap_at = self->at - self->body;
  self->limit = self->body;
  SP_RING_BARRIER ();
  self->at = self->body;
  sp_ring_client_publish (self, 0);
}

/* Waits a little for the recorder to move on from @head. @code is the result of waking it. Returns
 * false once it is taken to be gone.
 */
static bool
wait_for_recorder (SpRingClient *self, uint32_t head, int code, unsigned *n_silent)
{
  SpRingHeader *header = self->header;
  uint32_t heartbeat = __atomic_load_n (&header->heartbeat, __ATOMIC_RELAXED);

  if (sp_ring_is_off () || __atomic_load_n (&header->is_closed, __ATOMIC_RELAXED))
    return false;

  __atomic_store_n (&header->waiting, 1, __ATOMIC_SEQ_CST);

  /* If the recorder has read the message that announced this ring and still has not begun to read
   * the ring, it has refused the ring.
   */
  if (heartbeat == 0 && sp_ring_link_is_read (&header->head, head, WAIT_NS) &&
      __atomic_load_n (&header->heartbeat, __ATOMIC_SEQ_CST) == 0)
    return false;

  syscall (SYS_futex, &header->head, FUTEX_WAIT, head, &(struct timespec){ 0, WAIT_NS });

  /* A sandbox can block the socket while the recorder goes on reading the ring, so a changed
   * heartbeat also shows that the recorder is alive.
   */
  if (code == 0 || heartbeat != __atomic_load_n (&header->heartbeat, __ATOMIC_RELAXED))
    *n_silent = 0;
  else
    *n_silent += code == ECONNREFUSED ? MAX_SILENT_WAITS / 8 : 1;

  return *n_silent < MAX_SILENT_WAITS;
}

/* Moves the limit so that @size bytes fit. Returns false if the recorder is gone. */
static bool
make_room (SpRingClient *self, size_t size)
{
  bool has_waited = false;
  unsigned n_silent = 0;

  while (self->epoch == __atomic_load_n (&sp_ring_epoch, __ATOMIC_RELAXED))
    {
      size_t head = __atomic_load_n (&self->header->head, __ATOMIC_ACQUIRE);
      size_t tail = self->at - self->body, step = self->span / 4;
      size_t room = (head > tail ? head : self->span) - tail - 8;
      size_t used = head > tail ? self->header->wrap_at - head + tail : tail - head;
      int code;

      if (room < size && head <= tail && head > 0)
        {
          wrap (self, has_waited);
          continue;
        }

      /* The recorder is woken at each step, unless it keeps up by itself. */
      code = used >= step / 2 || room < size ? sp_ring_link_send (-1) : 0;
      if (room >= size)
        {
          self->limit = self->at + (room < step ? room : step);
          return true;
        }

      has_waited = true;
      if (!wait_for_recorder (self, head, code, &n_silent))
        break;
    }

  count_missing (self, 1);
  if (self->epoch == __atomic_load_n (&sp_ring_epoch, __ATOMIC_RELAXED))
    __atomic_store_n (&sp_ring_state, SP_RING_STATE_OFF, __ATOMIC_RELAXED);
  return false;
}

void
sp_ring_client_wait_until_read (SpRingClient *self)
{
  int saved = errno;
  unsigned n_silent = 0;
  uint32_t head;

  while ((head = __atomic_load_n (&self->header->head, __ATOMIC_ACQUIRE)) !=
             self->at - self->body &&
         wait_for_recorder (self, head, sp_ring_link_send (-1), &n_silent))
    ;
  errno = saved;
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
