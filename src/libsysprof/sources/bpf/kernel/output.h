/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-2.0-or-later */

#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "sources/bpf/sp-bpf-protocol.h"

#ifdef __TARGET_ARCH_x86_64
#define IS_ARM false
#else
#define IS_ARM true
#endif

/* The results of a callback of bpf_loop(). */
#define GO_ON 0
#define STOP 1

/* The verifier checks a global function once, and any other for each way that leads to it. That
 * decides how long loading takes. Such a function must check its pointers, and return an int.
 */
#define VERIFIED_ONCE __noinline int

/* An interruption should not take much longer than copying this much. See weigh(). */
#define USUAL_WORK (256 * 1024)

#define ARRAY(name, kind, value_type, size) \
  struct                                    \
  {                                         \
    __uint (type, kind);                    \
    __uint (max_entries, size);             \
    __type (key, __u32);                    \
    __type (value, value_type);             \
  } name SEC (".maps")

struct
{
  __uint (type, BPF_MAP_TYPE_RINGBUF);
} ring SEC (".maps");

typedef struct
{
  SpBpfHeader header;
  __u64 words[SP_BPF_BLOCK_SIZE / 8];
} Block;

/* What is kept for a thread is only a hint, since another may have the same slot. */
#define N_THREADS 4096

static __always_inline __u32
get_thread_slot (void)
{
  return (__u32) bpf_get_current_pid_tgid () % N_THREADS;
}

/* Gives 0 for what cannot be read. */
static __always_inline __u64
peek (__u64 address, __u32 size)
{
  __u64 value = 0;

  bpf_probe_read_user (&value, size, (const void *) address);
  return value;
}

static __always_inline bool
send (SpBpfHeader *header, SpBpfKind kind, __u64 value, __u64 argument)
{
  header->kind = kind;
  header->value = value;
  header->argument = argument;
  return bpf_ringbuf_output (&ring, header, sizeof *header, BPF_RB_NO_WAKEUP) == 0;
}

typedef enum
{
  BLOCK_SENT,
  BLOCK_ABSENT, /* the process has not touched its page */
  BLOCK_LOST,
} BlockResult;

static __always_inline BlockResult
send_block (const SpBpfHeader *header, SpBpfKind kind, __u64 address)
{
  Block *block = bpf_ringbuf_reserve (&ring, sizeof *block, 0);

  if (block == NULL)
    return BLOCK_LOST;

  block->header = *header;
  block->header.kind = kind;
  block->header.value = address;
  if (bpf_probe_read_user (block->words, sizeof block->words, (const void *) address) != 0)
    {
      bpf_ringbuf_discard (block, BPF_RB_NO_WAKEUP);
      return BLOCK_ABSENT;
    }

  bpf_ringbuf_submit (block, BPF_RB_NO_WAKEUP);
  return BLOCK_SENT;
}
