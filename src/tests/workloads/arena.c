/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps nearly all of its memory in a static array, which no allocator knows of. */

#include <stdlib.h>

static volatile char arena[96 << 20];
static void *volatile block;

__attribute__ ((noipa)) static void
fill_arena (void)
{
  for (size_t i = 0; i < sizeof arena; i += 64)
    arena[i] = 1;
}

int
main (void)
{
  block = malloc (1000);
  fill_arena ();
  return 0;
}
