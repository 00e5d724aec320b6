/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* Unwinds the calling thread. libunwind works out how to step over each return address, once, and
 * all threads then follow that rule. Its own fast unwinder would take 256 KiB for each thread and
 * several KiB of the program's stack, and cannot forget unloaded code.
 */

#include "sp-unwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SET_BITS 14
#define N_WAYS 4
#define ADDRESS_BITS 48
#define WORD sizeof (uintptr_t)

/* A fork waits for unwinding threads, but for no more than so many pauses. */
#define MAX_FORK_PAUSES 10000
#define PAUSE_NS 100000

typedef enum
{
  RULE_OTHER, /* only libunwind can take this step, as through a signal's frame */
  RULE_END,
  RULE_SP, /* cfa = sp + size;  fp = cfa[-saved], unless it keeps fp */
  RULE_FP, /* cfa = fp + size;  fp = cfa[-saved]. With size 0: cfa = fp[-saved];  fp = fp[0] */
} RuleKind;

/* Sizes are in words. The CFA is the stack pointer of the caller. */
typedef union
{
  struct
  {
    uint64_t kind : 2;
    uint64_t size : 15;
    uint64_t saved : 12;
    uint64_t keeps_fp : 1;
    uint64_t tag : ADDRESS_BITS - SET_BITS; /* the bits of the address that its set does not tell */
  };
  uint64_t bits;
} Rule;

typedef struct
{
  SpFrame frame;
  uint64_t *addresses; /* nullable */
  int capacity;
  int n_frames;
  Rule rule;
} Walk;

static uint64_t rules[1 << SET_BITS][N_WAYS];

/* Counts the times that code was unloaded. */
static unsigned generation;

static bool stops_at_generated_code;

/* libunwind and the loader have locks that a forked child must not inherit taken. */
static unsigned n_in_libunwind, n_forking;

static __thread SpUnwindRoom *current_room;
static __thread Walk *current_walk;

/* rt_sigprocmask() reads the new mask before it rejects the invalid first argument, so it changes
 * nothing, and fails with EFAULT if the address is unreadable.
 */
bool
sp_is_readable (uintptr_t address)
{
  return address >> SP_PAGE_BITS != 0 &&
         (syscall (SYS_rt_sigprocmask, -1, address, NULL, _NSIG / 8) == 0 || errno != EFAULT);
}

/* Replaces libunwind's accessor, which tests an address by writing from it to a private pipe. If
 * the program closed that pipe's descriptors and reused the numbers, libunwind would read and write
 * the program's files.
 */
static int
access_memory (unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes, void *arg)
{
  if (writes)
    memcpy ((void *) address, value, sizeof *value);
  else if (current_room != NULL)
    return sp_unwind_read_word (current_room, address, (uintptr_t *) value) ? 0 : -UNW_EINVAL;
  else if (sp_is_readable (address))
    memcpy (value, (const void *) address, sizeof *value);
  else
    return -UNW_EINVAL;

  return 0;
}

static void
pause_briefly (void)
{
  syscall (SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){ 0, PAUSE_NS }, NULL);
}

static void
before_fork (void)
{
  __atomic_add_fetch (&n_forking, 1, __ATOMIC_SEQ_CST);
  for (int i = 0; i < MAX_FORK_PAUSES && __atomic_load_n (&n_in_libunwind, __ATOMIC_SEQ_CST); i++)
    pause_briefly ();
}

static void
after_fork (void)
{
  __atomic_sub_fetch (&n_forking, 1, __ATOMIC_SEQ_CST);
}

static void
in_child (void)
{
  n_forking = n_in_libunwind = 0;
}

void
sp_unwind_set_up (void)
{
  pthread_atfork (before_fork, after_fork, in_child);
}

void
sp_unwind_forget (void)
{
  for (size_t set = 0; set < 1 << SET_BITS; set++)
    for (size_t way = 0; way < N_WAYS && rules[set][way] != 0; way++)
      __atomic_store_n (&rules[set][way], 0, __ATOMIC_RELAXED);

  __atomic_add_fetch (&generation, 1, __ATOMIC_RELEASE);
  unw_flush_cache (unw_local_addr_space, 0, 0);
}

bool
sp_is_generated_code (uintptr_t return_address)
{
  struct dl_find_object object;

  return _dl_find_object ((void *) (return_address - 1), &object) != 0;
}

/* The runtime has generated no code yet, or else no stack has been walked yet. */
void
sp_unwind_stop_at_generated_code (void)
{
  __atomic_store_n (&stops_at_generated_code, true, __ATOMIC_RELAXED);
}

static bool
is_last_frame (uintptr_t ip)
{
  return __atomic_load_n (&stops_at_generated_code, __ATOMIC_RELAXED) && sp_is_generated_code (ip);
}

static void
use_libunwind (void (*function) (void))
{
  /* The thread that forks may itself allocate in the meantime, so this wait is bounded too. */
  for (int i = 0; __atomic_add_fetch (&n_in_libunwind, 1, __ATOMIC_SEQ_CST),
           __atomic_load_n (&n_forking, __ATOMIC_SEQ_CST) != 0 && i < MAX_FORK_PAUSES / 100;
       i++)
    {
      __atomic_sub_fetch (&n_in_libunwind, 1, __ATOMIC_SEQ_CST);
      pause_briefly ();
    }

  unw_get_accessors (unw_local_addr_space)->access_mem = access_memory;
  function ();
  __atomic_sub_fetch (&n_in_libunwind, 1, __ATOMIC_SEQ_CST);
}

/* Runs @function on the room's stack, where no signal handler can interrupt it. */
static void
run_aside (SpUnwindRoom *room, Walk *walk, void (*function) (void))
{
  getcontext (&room->aside);
  sigfillset (&room->aside.uc_sigmask);
  room->aside.uc_stack = (stack_t){ .ss_sp = room->stack, .ss_size = sizeof room->stack };
  room->aside.uc_link = &room->program;
  makecontext (&room->aside, (void (*) (void)) use_libunwind, 1, function);

  current_room = room;
  current_walk = walk;
  swapcontext (&room->program, &room->aside);
  current_room = NULL;
  current_walk = NULL;
}

#if defined(__x86_64__) || defined(__aarch64__)

#ifdef __x86_64__
#define FP_REGISTER UNW_X86_64_RBP
#define RETURN_REGISTER UNW_X86_64_RIP
#define RETURN_SLOT(cfa, saved) ((cfa) -WORD)
#else
#define FP_REGISTER UNW_AARCH64_X29
#define RETURN_REGISTER UNW_AARCH64_X30
#define RETURN_SLOT(cfa, saved) ((cfa) - (saved) *WORD + WORD)
#endif

/* Where libunwind finds the caller's registers: addresses in the stack, or 0. */
typedef struct
{
  int result;
  uintptr_t cfa;
  uintptr_t fp_slot;
  uintptr_t return_slot;
} Step;

static uintptr_t
find_slot (unw_cursor_t *cursor, int number, const unw_context_t *context)
{
  unw_save_loc_t place;

  return unw_get_save_loc (cursor, number, &place) == 0 && place.type == UNW_SLT_MEMORY &&
                 place.u.addr - (uintptr_t) context >= sizeof *context
             ? place.u.addr
             : 0;
}

/* Takes one step with @others in all other registers. */
static Step
try_step (SpFrame frame, uintptr_t others)
{
  unw_context_t context = { 0 };
  unw_cursor_t cursor;
  unw_word_t cfa = 0;
  Step step = { -UNW_EUNSPEC };

#ifdef __x86_64__
  for (int i = 0; i < REG_RSP; i++)
    context.uc_mcontext.gregs[i] = (greg_t) others;
  context.uc_mcontext.gregs[REG_RIP] = (greg_t) frame.ip;
  context.uc_mcontext.gregs[REG_RSP] = (greg_t) frame.sp;
  context.uc_mcontext.gregs[REG_RBP] = (greg_t) frame.fp;
#else
  for (int i = 0; i < 29; i++)
    context.uc_mcontext.regs[i] = others;
  context.uc_mcontext.pc = frame.ip;
  context.uc_mcontext.sp = frame.sp;
  context.uc_mcontext.regs[29] = frame.fp;
#endif

  if (unw_init_local (&cursor, &context) != 0 || unw_is_signal_frame (&cursor) > 0 ||
      (step.result = unw_step (&cursor)) < 0)
    return step;

  unw_get_reg (&cursor, UNW_REG_SP, &cfa);
  return (Step){ step.result, cfa, find_slot (&cursor, FP_REGISTER, &context),
                 find_slot (&cursor, RETURN_REGISTER, &context) };
}

/* RULE_OTHER if the step does not fit a rule. */
static Rule
make_rule (RuleKind kind, uintptr_t base, Step step)
{
  /* On aarch64 the return address lies just above where fp is, or would be, saved. */
  uintptr_t saved = step.cfa - (step.fp_slot ?: step.return_slot - WORD);
  Rule rule = { .kind = kind,
                .size = (step.cfa - base) / WORD,
                .saved = saved / WORD,
                .keeps_fp = step.fp_slot == 0 };

  return rule.size != 0 && base + rule.size * WORD == step.cfa && rule.saved * WORD == saved &&
                 step.return_slot == RETURN_SLOT (step.cfa, rule.saved)
             ? rule
             : (Rule){ .kind = RULE_OTHER };
}

/* Finds the register on which a step depends by changing each a little. On aarch64 libunwind reads
 * memory unchecked, so each must still point into the stack.
 */
static Rule
work_out_rule (SpFrame frame)
{
  Step step = try_step (frame, frame.sp);

  if (step.result < 0 || try_step (frame, frame.sp - 2 * WORD).cfa != step.cfa)
    return (Rule){ .kind = RULE_OTHER };
  if (step.result == 0 && step.return_slot == 0)
    return (Rule){ .kind = RULE_END };

  if (step.return_slot >= frame.sp &&
      try_step ((SpFrame){ frame.ip, frame.sp, frame.fp - 2 * WORD }, frame.sp).return_slot ==
          step.return_slot)
    return make_rule (RULE_SP, frame.sp, step);
  if (step.fp_slot != frame.fp)
    return (Rule){ .kind = RULE_OTHER };

#ifdef __x86_64__
  if (step.return_slot == frame.fp + WORD)
    return (Rule){ .kind = RULE_FP, .size = 2, .saved = 2 };

  /* A function that aligns its stack keeps the CFA among the registers that it saves. */
  for (uintptr_t saved = 1, cfa; saved <= 8; saved++)
    if (sp_unwind_read_word (current_room, frame.fp - saved * WORD, &cfa) && cfa == step.cfa)
      return (Rule){ .kind = RULE_FP, .saved = saved };

  return (Rule){ .kind = RULE_OTHER };
#else
  return make_rule (RULE_FP, frame.fp, step);
#endif
}

#else

#define RETURN_SLOT(cfa, saved) 0

static Rule
work_out_rule (SpFrame frame)
{
  return (Rule){ .kind = RULE_OTHER };
}

#endif

static void
learn_rule (void)
{
  current_walk->rule = is_last_frame (current_walk->frame.ip) ? (Rule){ .kind = RULE_END }
                                                              : work_out_rule (current_walk->frame);
}

static __attribute__ ((noinline)) Rule
add_rule (SpUnwindRoom *room, SpFrame frame, uint64_t *set)
{
  Walk walk = { frame };
  size_t way = 0;

  run_aside (room, &walk, learn_rule);
  walk.rule.tag = (uint64_t) frame.ip >> SET_BITS;

  while (way < N_WAYS && __atomic_load_n (&set[way], __ATOMIC_RELAXED) != 0)
    way++;
  __atomic_store_n (&set[way < N_WAYS ? way : frame.sp / 16 % N_WAYS], walk.rule.bits,
                    __ATOMIC_RELAXED);
  return walk.rule;
}

static inline Rule
find_rule (SpUnwindRoom *room, SpFrame frame)
{
  uint64_t tag = (uint64_t) frame.ip >> SET_BITS;
  uint64_t *set = rules[(frame.ip ^ tag) % (1 << SET_BITS)];

  for (size_t way = 0; way < N_WAYS; way++)
    {
      Rule rule = { .bits = __atomic_load_n (&set[way], __ATOMIC_RELAXED) };

      if (__builtin_expect (rule.tag == tag, 1))
        return rule;
    }

  return add_rule (room, frame, set);
}

/* A thread's next stack mostly has the same functions at the same places. Finding a rule by the
 * place lets the CPU go on to the next frame before it has loaded this one's return address.
 */
static inline Rule
recall_rule (SpUnwindRoom *room, SpFrame frame)
{
  SpRecentRule *recent = &room->recent[frame.sp / 16 % SP_N_RECENT_RULES];

  if (__builtin_expect (recent->ip != frame.ip, 0))
    *recent = (SpRecentRule){ frame.ip, find_rule (room, frame).bits };
  return (Rule){ .bits = recent->rule };
}

/* The registers in the room are those of one of our own frames, below that of the walk. */
static void
walk_slowly (void)
{
  Walk *walk = current_walk;
  uintptr_t first = walk->frame.ip;
  unw_cursor_t cursor;
  unw_word_t ip, sp;

  walk->n_frames = 0;
  if (unw_init_local (&cursor, &current_room->registers) != 0)
    return;

  while (walk->n_frames < walk->capacity && unw_step (&cursor) > 0 &&
         unw_get_reg (&cursor, UNW_REG_IP, &ip) == 0 && unw_get_reg (&cursor, UNW_REG_SP, &sp) == 0)
    if (walk->n_frames > 0 || ip == first)
      {
        if (walk->addresses != NULL)
          walk->addresses[walk->n_frames] = ip;
        walk->frame.sp = sp;
        walk->n_frames++;
        if (is_last_frame (ip))
          break;
      }
}

/* Moves @frame to its caller. Returns false at the end of the stack. */
static inline bool
follow_rule (SpUnwindRoom *room, Rule rule, SpFrame *frame)
{
  uintptr_t cfa = (rule.kind == RULE_SP ? frame->sp : frame->fp) + rule.size * WORD;
  uintptr_t fp_slot = cfa - rule.saved * WORD;

  if (rule.size == 0)
    {
      if (rule.kind == RULE_END || !sp_unwind_read_word (room, fp_slot, &cfa))
        return false;
      fp_slot = frame->fp;
    }

  if (cfa <= frame->sp || !sp_unwind_read_word (room, RETURN_SLOT (cfa, rule.saved), &frame->ip) ||
      (!rule.keeps_fp && !sp_unwind_read_word (room, fp_slot, &frame->fp)))
    return false;

  /* The bits above may hold a signature. */
  frame->ip &= (UINT64_C (1) << ADDRESS_BITS) - 1;
  frame->sp = cfa;
  return frame->ip >> SET_BITS != 0;
}

/* Leaves the stack pointer of the last frame in @walk. */
static inline __attribute__ ((always_inline)) void
walk_stack (SpUnwindRoom *room, Walk *walk)
{
  SpFrame frame = walk->frame;
  uint64_t *addresses = walk->addresses;
  int saved = errno, capacity = walk->capacity, n = 0;
  uintptr_t last_sp;
  unsigned now = __atomic_load_n (&generation, __ATOMIC_ACQUIRE);
  Rule rule;

  if (__builtin_expect (room->generation != now, 0))
    {
      memset (room->recent, 0, sizeof room->recent);
      room->generation = now;
    }

  do
    {
      if (addresses != NULL)
        addresses[n] = frame.ip;
      last_sp = frame.sp;
      rule = recall_rule (room, frame);
    }
  while (++n < capacity && rule.kind != RULE_OTHER && follow_rule (room, rule, &frame));

  walk->frame.sp = last_sp;
  walk->n_frames = n;
  if (rule.kind == RULE_OTHER && unw_getcontext (&room->registers) == 0)
    run_aside (room, walk, walk_slowly);
  errno = saved;
}

int
sp_unwind (SpUnwindRoom *room, SpFrame frame, uint64_t *addresses, int capacity)
{
  Walk walk = { frame, addresses, capacity };

  walk_stack (room, &walk);
  return walk.n_frames;
}

uintptr_t
sp_unwind_find_root (SpUnwindRoom *room, SpFrame frame)
{
  Walk walk = { frame, NULL, 1 << 24 };

  walk_stack (room, &walk);
  return walk.frame.sp;
}
