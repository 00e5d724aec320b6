/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include "sp-hook.h"

typedef enum
{
  SP_ACTION_ALLOCATE,      /* returns the block */
  SP_ACTION_ALLOCATE_TO,   /* returns 0, and stores the block where its first argument points */
  SP_ACTION_DUPLICATE,     /* returns a string */
  SP_ACTION_REALLOCATE,    /* frees a block, and returns the new one */
  SP_ACTION_RESIZE,        /* resizes its first argument in place, and returns the size reached */
  SP_ACTION_FREE,          /* frees its first argument */
  SP_ACTION_ALIGN_IN_HEAP, /* allocates, and may return an address inside the heap's own block */
  SP_ACTION_VISIT_HEAP,    /* mi_heap_visit_blocks() */
  SP_ACTION_DESTROY_HEAP,  /* frees all blocks of its first argument */
  SP_ACTION_MAP,
  SP_ACTION_REMAP,
  SP_ACTION_UNMAP,
} SpAction;

/* What a function of an allocator does. It is the data of its hook. */
typedef struct
{
  const char
      *name; /* without its allocator's prefix. `?` is any character, a final `*` any ending */
  SpAction action;
  uint8_t size;   /* which argument is the size, counting from 1 */
  uint8_t count;  /* which one multiplies it, or 0 */
  uint8_t family; /* the only family that has it, or 0 for any */
  uint8_t block;  /* which argument is the block to resize, counting from 0 */
} SpAllocatorFunction;

/* Hooks the allocators that @object defines. Returns false if a function could not be hooked. */
bool sp_allocators_hook (const SpObject *object, bool may_be_running, SpHandler handle);

/* The function that lists a heap's blocks, in the object of @sibling. NULL if that has none. */
SpFunction sp_allocators_find_heap_visitor (const SpHook *sibling);
