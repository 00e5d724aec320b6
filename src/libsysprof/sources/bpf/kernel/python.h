/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-2.0-or-later */

#pragma once

#include "base/sp-limits.h"
#include "output.h"

/* The walks of runtimes/python/sp-python.c and sp-python-frames.c, which explain the structures. */

#define MAX_STATES 4096
#define N_FRAMES 64
#define MAX_OBJECT_SIZE (256 * 1024)

/* Reading a frame takes about as long as copying this many bytes. */
#define FRAME_WORK 1024

typedef struct
{
  __u64 state;
  __u64 depth; /* at its last sample */
} Thread;

/* The verifier does not follow values in a map, so it checks each callback only once. */
typedef struct
{
  SpBpfHeader header;
  SpBpfFrame frames[N_FRAMES];
  __u64 n_frames;

  SpBpfProcess process;
  __u64 inner_tid;
  __u64 interpreter;
  __u64 state;
  __u64 found;

  __u64 frame;
  __u64 cframe;
  __u64 landmark;
  __u64 depth;
  __u64 code; /* that of the last frame */
  __u64 code_id;
  __u64 last_frame;
  __u64 block;
  __u64 failed;

  __u64 phase, deep_phase; /* see sample.bpf.c */
} Walk;

ARRAY (walks, BPF_MAP_TYPE_PERCPU_ARRAY, Walk, 1);
ARRAY (threads, BPF_MAP_TYPE_ARRAY, Thread, N_THREADS);
ARRAY (sent_codes, BPF_MAP_TYPE_ARRAY, __u64, SP_BPF_N_CODES);

VERIFIED_ONCE
belongs (const Walk *walk, __u64 state)
{
  __u64 id, tid;

  if (walk == NULL)
    return false;

  id = peek (state + walk->process.layout.thread_id, 8);
  tid = walk->inner_tid;
  if (walk->process.layout.minor >= 11)
    return id == tid;

  return peek (id + 0x2d0, 4) == tid || peek (id + 0xd0, 4) == tid || peek (id + 0x30, 4) == tid ||
         peek (id + 0x20, 4) == tid;
}

VERIFIED_ONCE
has_frames (const SpPythonLayout *layout, __u64 state)
{
  __u64 frame;

  if (layout == NULL)
    return false;

  frame = peek (state + layout->thread_frame, 8);
  if (layout->cframe_previous != 0)
    frame = peek (frame + layout->cframe_frame, 8);

  return (layout->minor >= 15 ? peek (frame + layout->frame_previous, 8) : frame) != 0;
}

static long
try_state (__u64 index, Walk **data)
{
  Walk *walk = *data;
  const SpPythonLayout *layout = &walk->process.layout;

  if (walk->state == 0)
    {
      if (walk->interpreter == 0)
        return STOP;

      walk->state = peek (walk->interpreter + layout->interpreter_threads, 8);
      walk->interpreter = peek (walk->interpreter + layout->interpreter_next, 8);
      return GO_ON;
    }

  if (belongs (walk, walk->state) && has_frames (layout, walk->state))
    {
      walk->found = walk->state;
      return STOP;
    }

  walk->state = peek (walk->state + layout->thread_next, 8);
  return GO_ON;
}

/* Returns 0 for a thread that runs no Python code. */
static __always_inline __u64
find_state (Walk *walk, __u64 last)
{
  if (last != 0 && belongs (walk, last) && has_frames (&walk->process.layout, last))
    return last;

  walk->interpreter =
      peek (walk->process.python_runtime + walk->process.layout.runtime_interpreters, 8);
  walk->state = walk->found = 0;
  bpf_loop (MAX_STATES, try_state, &(Walk *){ walk }, 0);
  return walk->found;
}

VERIFIED_ONCE
flush_frames (Walk *walk)
{
  __u64 last;

  if (walk == NULL)
    return 0;

  last = walk->n_frames - 1;

  /* The verifier has to see the same register checked and used. */
  __asm__ volatile("" : "+r"(last));
  walk->n_frames = 0;
  walk->header.kind = SP_BPF_FRAMES;
  if (last < N_FRAMES)
    walk->failed |= bpf_ringbuf_output (
        &ring, walk, sizeof walk->header + (last + 1) * sizeof *walk->frames, BPF_RB_NO_WAKEUP);
  return 0;
}

static __always_inline void
add (Walk *walk, SpBpfFrameKind kind, __u64 value, __s32 offset)
{
  walk->frames[walk->n_frames % N_FRAMES] = (SpBpfFrame){ value, offset, kind };
  if (++walk->n_frames == N_FRAMES)
    flush_frames (walk);
}

static long
copy_object_block (__u64 index, Walk **data)
{
  Walk *walk = *data;

  walk->failed |= send_block (&walk->header, SP_BPF_CODE_BLOCK, walk->block) == BLOCK_LOST;
  walk->block += SP_BPF_BLOCK_SIZE;
  return GO_ON;
}

/* The @size is that of its variable part. The fixed parts are all less than 256 bytes. */
VERIFIED_ONCE
send_object (Walk *walk, __u64 address, __u64 size)
{
  __u64 end = address + 256 + (size < MAX_OBJECT_SIZE ? size : MAX_OBJECT_SIZE);

  if (walk == NULL)
    return 0;

  walk->block = address & -(__u64) SP_BPF_BLOCK_SIZE;
  bpf_loop ((end - walk->block) / SP_BPF_BLOCK_SIZE + 1, copy_object_block, &(Walk *){ walk }, 0);
  return 0;
}

static __always_inline __u64
mix (__u64 hash, __u64 value)
{
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

/* The code of a module is freed as soon as it has run, and other code takes its place. So the id
 * covers the content too, and the recorder is sent a copy of each code object that is new to it.
 */
static __always_inline bool
identify_code (Walk *walk, __u64 code)
{
  const SpPythonLayout *layout = &walk->process.layout;
  __u64 size_at = sp_python_get_header_size (layout), hash_at = size_at + 8;
  __u64 name, file, lines, lines_size, id, *sent;

  if (peek (code + size_at - 8, 8) != walk->process.code_type)
    return false;

  name = peek (code + layout->code_name, 8);
  file = peek (code + layout->code_file, 8);
  lines = peek (code + layout->code_lines, 8);
  lines_size = peek (lines + size_at, 8);
  id = mix (mix (mix (mix (walk->process.id, code), name), file), lines);
  id = mix (mix (mix (id, peek (name + hash_at, 8)), peek (file + hash_at, 8)),
            lines_size << 32 | peek (code + layout->code_first_line, 4));

  if ((sent = bpf_map_lookup_elem (&sent_codes, &(__u32){ id % SP_BPF_N_CODES })) == NULL)
    return false;

  if (*sent != id)
    {
      flush_frames (walk);
      send_object (walk, code, 0);
      send_object (walk, name, 4 * peek (name + size_at, 8));
      send_object (walk, file, 4 * peek (file + size_at, 8));
      send_object (walk, lines, lines_size);
      if (walk->failed || !send (&walk->header, SP_BPF_CODE, code, id))
        return false;
      *sent = id;
    }

  walk->code = code;
  walk->code_id = id;
  return true;
}

static __always_inline bool
add_frame (Walk *walk, __u64 frame)
{
  const SpPythonLayout *layout = &walk->process.layout;
  __u64 code = peek (frame + layout->frame_code, 8) & ~7ULL;
  __u64 at = peek (frame + layout->frame_instruction, 8), start = code + layout->code_instructions;

  if (code == 0 || (code != walk->code && !identify_code (walk, code)))
    return false;

  if (layout->is_free_threaded && layout->code_copies != 0)
    start = peek (peek (code + layout->code_copies, 8) + 8 +
                      peek (frame + layout->frame_copy_index, 4) * 8,
                  8);

  add (walk, SP_BPF_FRAME_CODE, walk->code_id,
       (__s32) (layout->minor > 10 ? at - start : at << (layout->minor - 9)));
  walk->last_frame = frame;
  return true;
}

/* Leaves @frame other than 0 if the walk cannot go on. */
static __always_inline long
step (Walk *walk)
{
  const SpPythonLayout *layout = &walk->process.layout;
  __u64 frame = walk->frame, owner = peek (frame + layout->frame_owner, 1), previous;
  bool is_shim = layout->minor >= 12 && owner >= SP_PYTHON_FIRST_SHIM_OWNER;

  if (frame == walk->landmark ||
      bpf_probe_read_user (&previous, 8, (const void *) (frame + layout->frame_previous)) != 0 ||
      (!is_shim && !add_frame (walk, frame) && walk->depth > 0) || walk->failed)
    return STOP;

  if ((walk->depth & (walk->depth - 1)) == 0)
    walk->landmark = frame;

  if ((layout->minor == 11 && owner != 0) || (layout->minor == 12 && is_shim))
    {
      add (walk, SP_BPF_FRAME_LOOP, is_shim ? frame : walk->cframe, 0);
      walk->cframe = peek (walk->cframe + layout->cframe_previous, 8);
      if (previous != peek (walk->cframe + layout->cframe_frame, 8))
        return STOP;
    }
  else if (is_shim || layout->minor <= 10)
    add (walk, SP_BPF_FRAME_LOOP, is_shim ? frame : 0, 0);

  walk->depth++;
  walk->frame = previous;
  return previous != 0 ? GO_ON : STOP;
}

VERIFIED_ONCE
take_step (Walk *walk) { return walk != NULL ? (int) step (walk) : STOP; }

static long
step_in_loop (__u64 index, Walk **walk)
{
  return take_step (*walk) ? STOP : GO_ON;
}

static __always_inline void
add_frames (Walk *walk, __u64 link)
{
  const SpPythonLayout *layout = &walk->process.layout;

  walk->cframe = link;
  walk->frame = layout->cframe_previous != 0 ? peek (link + layout->cframe_frame, 8) : link;
  walk->depth = walk->landmark = 0;
  bpf_loop (SP_MAX_STACK_DEPTH, step_in_loop, &(Walk *){ walk }, 0);
}

VERIFIED_ONCE
send_frames (Walk *walk, Thread *thread, SpBpfEnd *end)
{
  const SpPythonLayout *layout;
  __u64 link;

  if (walk == NULL || thread == NULL || end == NULL)
    return 0;

  layout = &walk->process.layout;
  thread->state = find_state (walk, thread->state);
  link = peek (thread->state + layout->thread_frame, 8);
  walk->n_frames = walk->code = walk->last_frame = walk->failed = 0;
  add_frames (walk, link);
  if (walk->frame != 0 && layout->cframe_previous != 0 && walk->depth < SP_MAX_STACK_DEPTH)
    {
      add (walk, SP_BPF_FRAME_RESTART, 0, 0);
      add_frames (walk, peek (link + layout->cframe_previous, 8));
    }

  flush_frames (walk);
  thread->depth = walk->depth;
  end->is_cut = (walk->frame | walk->failed) != 0;
  end->first_local = peek (walk->last_frame + layout->frame_locals, 8);
  return 0;
}
