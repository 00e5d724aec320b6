/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-room-private.h"

#include <sys/mman.h>

/* Below this, the question costs more than the work. */
#define MIN_ROOM (1 << 20)

gboolean
sp_has_room (gsize size)
{
  gpointer room;

  if (size < MIN_ROOM)
    return TRUE;

  room = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return room != MAP_FAILED && munmap (room, size) == 0;
}
