/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "support/sp-test.h"

static void
test_from_c (void)
{
  g_autofree char *unit = g_enum_to_string (SP_TYPE_UNIT, SP_UNIT_BYTES);
  g_autofree char *flags = g_flags_to_string (
      SP_TYPE_CALL_TREE_FLAGS, SP_CALL_TREE_FLAGS_BOTTOM_UP | SP_CALL_TREE_FLAGS_PROCESSES);

  g_assert_cmpstr (unit, ==, "SP_UNIT_BYTES");
  g_assert_cmpstr (flags, ==, "SP_CALL_TREE_FLAGS_BOTTOM_UP | SP_CALL_TREE_FLAGS_PROCESSES");
}

static void
test_from_python (void)
{
  g_autofree char *output =
      sp_test_output ("lib=$BUILD_ROOT/src/libsysprof; GI_TYPELIB_PATH=$lib LD_LIBRARY_PATH=$lib "
                      "/usr/bin/python3 -c '\n"
                      "import gi\n"
                      "gi.require_version(\"Sp\", \"1.0\")\n"
                      "from gi.repository import Sp\n"
                      "for info in gi.Repository.get_default().get_infos(\"Sp\"):\n"
                      "    if isinstance(info, gi._gi.EnumInfo):\n"
                      "        print(info.get_name(), info.get_g_type().fundamental.name)\n"
                      "print(Sp.Unit.BYTES.value_nick)'");

  sp_assert_contains (output, "CaptureFrameType GEnum\n");
  sp_assert_contains (output, "OutputFlags GFlags\n");
  sp_assert_contains (output, "\nbytes\n");
  sp_assert_lacks (output, " void\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/enum-types/from-c", test_from_c);
  g_test_add_func ("/enum-types/from-python", test_from_python);
  return g_test_run ();
}
