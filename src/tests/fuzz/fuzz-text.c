/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <glib/gstdio.h>
#include <sysprof.h>
#include <unistd.h>

#include "fuzz.h"
#include "process/sp-procfs-private.h"
#include "sources/system/sp-probes-private.h"
#include "symbols/jit/sp-jitdump-private.h"
#include "symbols/jit/sp-perf-map-private.h"
#include "symbols/kernel/sp-kernel-symbols-private.h"
#include "symbols/stored/sp-mount-table-private.h"

/* The files that JITs and the kernel write. */

static void
look_up_each (SpJitCode *code, SpJitdump *dump)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new ();

  for (guint i = 0; i < MIN (sp_jit_code_get_length (code), 50); i++)
    {
      const SpJitFunction *function = &g_array_index (code->functions, SpJitFunction, i);
      SpInlineFrame frame = { 0 };

      g_assert_true (g_utf8_validate (function->name, -1, NULL));
      sp_jit_code_find (code, function->start, 0, found);
      if (dump != NULL)
        sp_jitdump_find_line (dump, code, function, function->start + function->size / 2, &frame);
    }
}

/* Both are read while they grow. */
void
fuzz_perf_map (const guint8 *data, gsize size)
{
  SpPerfMap map = { 0 };
  SpJitCode code = { 0 };

  sp_perf_map_read (&map, fuzz_fill (data, size / 2), "map", FALSE, &code, NULL);
  sp_perf_map_read (&map, fuzz_fill (data, size), "map", TRUE, &code, NULL);
  look_up_each (&code, NULL);
  sp_jit_code_clear (&code);
}

void
fuzz_jitdump (const guint8 *data, gsize size)
{
  SpJitdump *dump = sp_jitdump_new (dup (fuzz_fill (data, size / 2)), "jit-1.dump");
  SpJitCode code = { 0 };

  sp_jitdump_read (dump, &code, NULL);
  fuzz_fill (data, size);
  sp_jitdump_read (dump, &code, NULL);
  look_up_each (&code, dump);
  sp_jitdump_free (dump);
  sp_jit_code_clear (&code);
}

/* Makes a root in which each file is the input. */
static const char *
get_root (int fd)
{
  static const char *const paths[] = {
    "proc/1/maps",        "proc/1/stat",          "proc/1/statm",
    "proc/1/status",      "proc/1/cmdline",       "proc/stat",
    "proc/meminfo",       "proc/net/dev",         "sys/devices/system/cpu/online",
    "sys/block/sda/stat", "sys/block/sda/device",
  };
  static char root[] = "root-XXXXXX";
  g_autofree char *target = g_strdup_printf ("/proc/self/fd/%d", fd);

  if (g_str_has_suffix (root, "XXXXXX") && g_mkdtemp (root) != NULL)
    for (guint i = 0; i < G_N_ELEMENTS (paths); i++)
      {
        g_autofree char *path = g_build_filename (root, paths[i], NULL);
        g_autofree char *directory = g_path_get_dirname (path);

        g_mkdir_with_parents (directory, 0700);
        g_assert_no_errno (symlink (target, path));
      }

  return root;
}

static void
read_counters (const char *root)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (GArray) pids = sp_cpu_list_parse ("1");
  SpCounterSet *set = sp_counter_set_new (writer, root);

  for (gint64 time = 1000000; time <= 2000000; time += 1000000)
    {
      sp_counter_set_begin (set, time);
      sp_probe_cpu (set);
      sp_probe_memory (set);
      sp_probe_disk (set);
      sp_probe_network (set);
      sp_probe_resident (set, pids);
      sp_counter_set_commit (set);
    }
  sp_counter_set_free (set);
}

/* Captures embed these too. */
static void
read_tables (const guint8 *data, gsize size)
{
  static const guint64 addresses[] = { 0, 0xffffffff81000010, 0xffffffff81001000, G_MAXUINT64 };
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (SpMountTable) mounts = sp_mount_table_new ();
  g_autoptr (SpKernelSymbols) symbols = sp_kernel_symbols_new_for_text (bytes);
  g_autoptr (SpNameSet) names = sp_name_set_new (NULL);

  sp_mount_table_set_host (mounts, text);
  sp_mount_table_set_process (mounts, 1, text);
  g_strfreev (sp_mount_table_translate (mounts, 1, "/usr/lib/libc.so.6"));
  g_strfreev (sp_mount_table_list_debug_dirs (mounts, 1));

  if (size % 2 == 0)
    sp_kernel_symbols_relocate (symbols, "_text", 0xffffffff81000000);
  sp_kernel_symbols_resolve (symbols, addresses, G_N_ELEMENTS (addresses), names);
}

void
fuzz_proc (const guint8 *data, gsize size)
{
  const char *root = get_root (fuzz_fill (data, size));
  g_autoptr (GArray) maps = sp_procfs_read_maps (root, 1, NULL);
  g_autoptr (GArray) cpus = sp_procfs_list_online_cpus (root, NULL);
  SpProcStatus status;
  SpProcStat stat;

  sp_procfs_read_stat (root, 1, 0, &stat, NULL);
  sp_procfs_read_status (root, 1, &status, NULL);
  g_free (sp_procfs_read_command_line (root, 1));
  read_counters (root);
  read_tables (data, size);
}
