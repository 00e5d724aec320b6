/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <sys/mman.h>
#include <sysprof.h>

#include "base/sp-regular-file-private.h"
#include "fuzz.h"
#include "sources/instrument/sp-ring-private.h"

/* No process has this id, so nothing is looked up in /proc. */
#define PID 0x7ffffff0

static SpRing *
open_ring (SpStreamContext *context, guint kind, int *fd)
{
  if (kind == 0)
    return sp_ring_create_foreign (sp_frame_stream_new (context, PID, TRUE), fd);

  *fd = memfd_create ("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  g_assert_no_errno (ftruncate (*fd, getpagesize () + SP_RING_SIZE));
  g_assert_no_errno (fcntl (*fd, F_ADD_SEALS, F_SEAL_SHRINK));
  return sp_ring_open (*fd, kind == SP_RING_CALLS  ? sp_call_stream_new (context, PID)
                            : kind == SP_RING_HEAP ? sp_heap_stream_new (context, PID)
                                                   : sp_frame_stream_new (context, PID, FALSE));
}

/* Eight bytes of choices, then what a program has written. */
void
fuzz_ring (const guint8 *data, gsize size)
{
  static guint8 *chunk;
  g_autoptr (SpCaptureWriter) writer = NULL;
  g_autoptr (SpCaptureReader) reader = NULL;
  g_autoptr (SpRecording) recording = NULL;
  sp_autofd int fd = -1;
  SpStreamContext context;
  guint32 tail = size - 8;
  SpRing *ring;

  if (size < 8)
    return;
  if (chunk == NULL)
    chunk = g_malloc (SP_RING_CHUNK_SIZE);

  writer = sp_capture_writer_new (NULL);
  recording = sp_recording_new (writer, NULL);
  sp_stream_context_init (&context, recording);
  context.max_depth = data[1] % 4;
  context.min_duration = data[2] % 2 * 1000;

  ring = open_ring (&context, data[0] % 4, &fd);
  sp_ring_get_stream (ring)->is_behind = data[3] % 2;
  if (data[4] != 0xff)
    tail &= ~7u;
  g_assert_cmpint (pwrite (fd, data + 8, size - 8, getpagesize ()), ==, size - 8);
  g_assert_cmpint (pwrite (fd, &tail, sizeof tail, offsetof (SpRingHeader, tail)), ==, sizeof tail);

  sp_ring_drain (ring, chunk);
  sp_ring_free (ring);
  sp_stream_context_clear (&context);
  sp_recording_finish (recording);

  /* Whatever the program did, the capture is well formed. */
  reader = sp_capture_writer_create_reader (writer);
  while (sp_capture_reader_next (reader) != NULL)
    continue;
  g_assert_cmpstr (sp_capture_reader_get_damage (reader, NULL), ==, NULL);
}
