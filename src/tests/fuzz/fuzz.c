/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

/* $FUZZ_TARGET picks one. Those that share a function differ in their seeds. */
static const struct
{
  const char *name;
  void (*run) (const guint8 *data, gsize size);
} targets[] = {
  { "capture", fuzz_file },      { "block", fuzz_block },     { "perf-data", fuzz_file },
  { "pprof", fuzz_file },        { "json", fuzz_file },       { "text", fuzz_file },
  { "jfr", fuzz_file },          { "gperftools", fuzz_file }, { "folded", fuzz_file },
  { "perf-map", fuzz_perf_map }, { "jitdump", fuzz_jitdump }, { "proc", fuzz_proc },
  { "ring", fuzz_ring },         { "helper", fuzz_helper },   { "unwinder", fuzz_unwinder },
  { "runtimes", fuzz_runtimes },
};

int
fuzz_fill (const guint8 *data, gsize size)
{
  static int fd = -1;

  if (fd < 0)
    fd = memfd_create ("input", MFD_CLOEXEC);
  g_assert_no_errno (ftruncate (fd, 0));
  g_assert_cmpint (pwrite (fd, data, size, 0), ==, size);
  return fd;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  static void (*run) (const guint8 *data, gsize size);

  for (guint i = 0; run == NULL && i < G_N_ELEMENTS (targets); i++)
    if (g_strcmp0 (g_getenv ("FUZZ_TARGET"), targets[i].name) == 0)
      run = targets[i].run;

  if (run == NULL)
    g_error ("FUZZ_TARGET names no target");

  run (data, size);
  return 0;
}
