/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test.h"

#define CROSS \
  "aarch64-linux-gnu-gcc -Wall -Werror -D_GNU_SOURCE -I\"$SOURCE_ROOT/src/libsysprof-capture\" "

/* The host's GLib and elfutils headers serve, since both machines are 64-bit and little-endian. */
static void
test_recorder_compiles_for_aarch64 (void)
{
  g_autofree char *machines = sp_test_output (
      "lib=$SOURCE_ROOT/src/libsysprof; mkdir objects && cd objects && " CROSS
      "-I\"$lib\" -I\"$BUILD_ROOT\" $(pkg-config --cflags gio-unix-2.0) -idirafter /usr/include -c "
      "\"$lib\"/unwind/sp-architecture.c \"$lib\"/sources/perf/*.c "
      "\"$lib\"/sources/instrument/sp-tick-clock.c "
      "\"$lib\"/sources/suspend/sp-thread-stop.c && "
      "readelf -h *.o | sed -n 's/ *Machine: *//p' | sort -u");

  g_assert_cmpstr (machines, ==, "AArch64\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/cross-compile/recorder-compiles-for-aarch64",
                   test_recorder_compiles_for_aarch64);
  return g_test_run ();
}
