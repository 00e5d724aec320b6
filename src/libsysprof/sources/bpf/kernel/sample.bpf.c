/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-2.0-or-later */

/* Runs in the kernel at each sample, before perf_event writes it. The kernel lets only code under
 * version 2 of the GPL read a process's memory, hence the licence.
 */

#include "go.h"
#include "python.h"
#include "stack.h"

/* Indices of the words of a struct pt_regs. Go keeps its goroutine in one register. */
#define PC (IS_ARM ? 32 : 16)
#define SP (IS_ARM ? 31 : 19)
#define GOROUTINE (IS_ARM ? 28 : 1)

/* Stacks leave this much of the ring to Python's frames, which take far less. */
#define RESERVED_ROOM 4

/* The fractions of the golden ratio and of the square root of 2. */
#define SAMPLE_STEP 0x9e3779b97f4a7c15
#define DEEP_STEP 0x6a09e667f3bcc909

#define KEEP 1
#define DROP 0

char licence[] SEC ("license") = "GPL";
const volatile SpBpfSettings settings;

typedef struct
{
  SpBpfHeader header;
  SpBpfEnd end;
} LastRecord;

/* Linux 6.1 allows 512 bytes of stack for a whole chain of calls, so larger things lie in maps. */
ARRAY (last_records, BPF_MAP_TYPE_PERCPU_ARRAY, LastRecord, 1);
ARRAY (processes, BPF_MAP_TYPE_HASH, SpBpfProcess, 4096);
ARRAY (go_threads, BPF_MAP_TYPE_PERCPU_ARRAY, GoThread, 1);

/* The ids are 0 if the thread is in another namespace. */
static __always_inline struct bpf_pidns_info
get_ids (__u64 device, __u64 inode)
{
  __u64 outermost = bpf_get_current_pid_tgid ();
  struct bpf_pidns_info ids = { outermost, outermost >> 32 };

  if (inode != 0)
    bpf_get_ns_current_pid_tgid (device, inode, &ids, sizeof ids);
  return ids;
}

static __always_inline __u64
get_user_register (void *task, __u32 index)
{
  __u64 value = 0;

  bpf_probe_read_kernel (&value, sizeof value, (const __u64 *) bpf_task_pt_regs (task) + index);
  return value;
}

static __always_inline __u64
get_thread_pointer (void)
{
  __u64 value = 0;

  if (settings.thread_pointer_offset != 0)
    bpf_probe_read_kernel (
        &value, sizeof value,
        (const void *) (bpf_get_current_task () + settings.thread_pointer_offset));
  return value;
}

/* A goroutine's stack lies in the heap. Its bounds are the first words of the goroutine. */
static __always_inline Stack
find_own_stack (void *task, __u64 sp)
{
  __u64 goroutine = get_user_register (task, GOROUTINE);
  __u64 start = peek (goroutine, 8), size = peek (goroutine + 8, 8) - start;
  Stack stack = find_stack (task, sp);

  if (sp - start < size && (size & (size - 1)) == 0 && start + size < stack.end)
    stack.end = start + size;
  return stack;
}

/* How many sixteenths of the ring are free. */
static __always_inline __u64
get_room (void)
{
  return 16 - 16 * bpf_ringbuf_query (&ring, BPF_RB_AVAIL_DATA) /
                  bpf_ringbuf_query (&ring, BPF_RB_RING_SIZE);
}

/* A sample that is N times the usual work is taken once in N times, and counts N-fold. Less is
 * usual as the ring fills up.
 */
static __always_inline __u64
weigh (__u64 work, __u64 room)
{
  return 1 + work / (USUAL_WORK / 16 * (room > RESERVED_ROOM ? room - RESERVED_ROOM : 1));
}

/* Whether this is the one in @weight. Steps of an irrational part of a turn spread those evenly,
 * and are in step with no loop.
 */
static __always_inline bool
is_chosen (__u64 *phase, __u64 step, __u64 weight)
{
  *phase += step;
  return (*phase >> 32) * weight >> 32 == 0;
}

/* A coroutine's stack may be a small part of its mapping. So a sample is kept even if it gets no
 * deep blocks, and the recorder finds out whether it needed them. Returns SpBpfEnd's @deep_weight.
 */
VERIFIED_ONCE
send_deep_stacks (const SpBpfHeader *header, __u64 *phase, __u64 room)
{
  void *task = bpf_get_current_task_btf ();
  __u64 sp = get_user_register (task, SP);
  Stack handler = leave_handler_stack (&sp, settings.saved_sp_offset);
  Stack stack = find_own_stack (task, sp);
  __u64 weight = weigh (get_size (stack) + get_size (handler), room);

  if (phase == NULL || !is_chosen (phase, DEEP_STEP, weight))
    return 0;

  send_stack (header, SP_BPF_DEEP_BLOCK, stack.sp, stack.end);
  send_stack (header, SP_BPF_DEEP_BLOCK, handler.sp, handler.end);
  return weight;
}

SEC ("perf_event")
int
sample (const __u64 *registers)
{
  __u32 pid = get_ids (settings.pids.device, settings.pids.inode).tgid;
  const SpBpfProcess *process = bpf_map_lookup_elem (&processes, &pid);
  __u64 room, weight;
  LastRecord *last;
  Thread *thread;
  GoThread *go;
  Walk *walk;

  if (process == NULL)
    return KEEP;

  last = bpf_map_lookup_elem (&last_records, &(__u32){ 0 });
  walk = bpf_map_lookup_elem (&walks, &(__u32){ 0 });
  thread = bpf_map_lookup_elem (&threads, &(__u32){ get_thread_slot () });
  go = bpf_map_lookup_elem (&go_threads, &(__u32){ 0 });
  if (last == NULL || walk == NULL || thread == NULL || go == NULL)
    return KEEP;

  *last = (LastRecord){ { bpf_ktime_get_ns (), .pid = pid, .cpu = bpf_get_smp_processor_id () } };
  room = get_room ();
  *go = (GoThread){ 0 };
  if (process->runs_go && room > RESERVED_ROOM)
    {
      void *task = bpf_get_current_task_btf ();

      go->sp = get_user_register (task, SP);
      go->x28 = get_user_register (task, GOROUTINE);
      go->thread_pointer = get_thread_pointer ();
      find_go_stacks (go);
    }

  weight = weigh (get_size (go->goroutine) + get_size (go->callers) +
                      (process->python_runtime != 0 ? thread->depth * FRAME_WORK : 0),
                  room);
  if (!is_chosen (&walk->phase, SAMPLE_STEP, weight))
    return DROP;

  if (process->python_runtime != 0)
    {
      walk->header = last->header;
      walk->process = *process;
      walk->inner_tid = get_ids (process->pids.device, process->pids.inode).pid;
      send_frames (walk, thread, &last->end);
    }

  send_stack (&last->header, SP_BPF_STACK_BLOCK, go->goroutine.sp, go->goroutine.end);
  send_stack (&last->header, SP_BPF_STACK_BLOCK, go->callers.sp, go->callers.end);
  last->end.deep_weight = process->reads_stack && room > RESERVED_ROOM
                              ? send_deep_stacks (&last->header, &walk->deep_phase, room)
                              : 1;

  last->header.kind = SP_BPF_END;
  last->header.value = registers[PC];
  last->header.argument = weight;
  last->end.goroutine_sp = go->is_suspended ? go->goroutine.sp : 0;
  last->end.callback_sp = go->callers.sp;
  last->end.process_id = process->id;
  last->end.time = bpf_ktime_get_ns ();
  bpf_ringbuf_output (&ring, last, sizeof *last, BPF_RB_NO_WAKEUP);
  return KEEP;
}
