/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "binary/sp-symbol-options.h"
#include "sources/sp-record-options.h"
#include "sources/sp-sampler-source-private.h"

/* The command-line flags of SpRecordOptions. Most set the property of their own name. */

static const char *property_of (const char *flag);

static gboolean
refuse (const char *flag, const char *text, const char *wanted, GError **error)
{
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s takes %s, not “%s”", flag,
               wanted, text);
  return FALSE;
}

static gboolean
parse_string (const char *flag, const char *text, gpointer options, GError **error)
{
  g_object_set (options, property_of (flag), text, NULL);
  return TRUE;
}

static gboolean
parse_switch (const char *flag, const char *text, gpointer options, GError **error)
{
  const char *property = property_of (flag);

  if (g_str_equal (property, "no-authorize"))
    g_object_set (options, "authorize", FALSE, "always-authorize", FALSE, NULL);
  else if (g_str_equal (property, "no-waits"))
    g_object_set (options, "off-cpu", FALSE, NULL);
  else if (g_str_equal (property, "authorize"))
    g_object_set (options, "always-authorize", TRUE, NULL);
  else
    g_object_set (options, g_str_equal (property, "all") ? "whole-system" : property, TRUE, NULL);
  return TRUE;
}

static gboolean
parse_seconds (const char *flag, const char *text, gpointer options, GError **error)
{
  static const struct
  {
    const char *name;
    double seconds;
  } units[] = {
    { "", 1 }, { "s", 1 }, { "ms", 1e-3 }, { "us", 1e-6 }, { "ns", 1e-9 }, { "m", 60 }
  };
  const char *property = property_of (flag);
  char *end;
  double number = g_ascii_strtod (text, &end), seconds = NAN;

  for (guint i = 0; end != text && i < G_N_ELEMENTS (units); i++)
    if (g_str_equal (end, units[i].name))
      seconds = number * units[i].seconds;

  if (!(seconds >= 0 && seconds <= G_MAXINT) ||
      (seconds == 0 && g_str_equal (property, "duration")))
    return refuse (flag, text, "a positive number of seconds, such as 10, 0.5 or 20ms", error);

  g_object_set (options, property, seconds, NULL);
  return TRUE;
}

static gboolean
parse_count (const char *flag, const char *text, gpointer options, GError **error)
{
  const char *property = property_of (flag);
  GParamSpec *pspec = g_object_class_find_property (G_OBJECT_GET_CLASS (options), property);
  guint64 minimum = G_IS_PARAM_SPEC_UINT (pspec) ? MAX (G_PARAM_SPEC_UINT (pspec)->minimum, 1) : 1;
  guint64 maximum = G_IS_PARAM_SPEC_UINT (pspec) ? G_PARAM_SPEC_UINT (pspec)->maximum : G_MAXINT64;
  guint64 kilo = g_str_has_suffix (property, "-size") ? 1024 : 1000;
  g_auto (GValue) value = G_VALUE_INIT;
  char *end;
  guint64 number = g_ascii_strtoull (text, &end, 10);
  guint64 unit = g_ascii_toupper (*end) == 'K' ? kilo : *end == 'M' ? kilo * kilo : 1;
  gboolean valid = g_ascii_isdigit (text[0]) && end[unit > 1] == 0 &&
                   g_uint64_checked_mul (&number, number, unit);

  /* The largest stack is a few bytes short of the round number that people type. */
  if (maximum == SP_SAMPLER_MAX_STACK_SIZE && number > maximum && number <= 65536)
    number = maximum;

  if (!valid || number < minimum || number > maximum)
    {
      g_autofree char *wanted = g_strdup_printf (
          "a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT, minimum, maximum);

      return refuse (flag, text, wanted, error);
    }

  g_value_set_uint64 (g_value_init (&value, G_TYPE_UINT64), number);
  g_object_set_property (options, property, &value);
  return TRUE;
}

static gboolean
parse_pids (const char *flag, const char *text, gpointer options, GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (text, ", \n", -1);
  guint n_pids = 0;

  for (guint i = 0; words[i] != NULL; i++)
    {
      guint64 pid;

      if (words[i][0] == 0)
        continue;
      if (!g_ascii_string_to_unsigned (words[i], 10, 1, G_MAXINT32, &pid, NULL))
        return refuse (flag, words[i], "process ids", error);

      sp_record_options_add_pid (options, pid);
      n_pids++;
    }

  return n_pids > 0 || refuse (flag, text, "process ids", error);
}

static const char *
list_of (const char *name)
{
  if (g_str_equal (name, "env"))
    return "environment";
  if (g_str_equal (name, "service"))
    return "services";
  return g_str_equal (name, "monitor-bus") ? "bus-addresses" : "trace-fd-variables";
}

static gboolean
parse_item (const char *flag, const char *text, gpointer options, GError **error)
{
  const char *property = list_of (property_of (flag));
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) before = NULL;
  g_auto (GStrv) after = NULL;

  g_object_get (options, property, &before, NULL);
  if (before != NULL)
    g_strv_builder_addv (builder, (const char **) before);
  g_strv_builder_add (builder, text);
  after = g_strv_builder_end (builder);
  g_object_set (options, property, after, NULL);
  return TRUE;
}

static gboolean
parse_debug_dir (const char *flag, const char *text, gpointer options, GError **error)
{
  g_autoptr (SpSymbolOptions) symbols = NULL;

  if (!g_file_test (text, G_FILE_TEST_IS_DIR))
    return refuse (flag, text, "a directory", error);

  g_object_get (options, "symbol-options", &symbols, NULL);
  if (symbols == NULL)
    symbols = sp_symbol_options_new ();
  sp_symbol_options_add_debug_dir (symbols, text);
  g_object_set (options, "symbol-options", symbols, NULL);
  return TRUE;
}

/* Values are passed on as the bytes that they are, whatever the locale. */
#define FLAG(name, letter, parse, value, help)                                      \
  {                                                                                 \
    name, letter, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse, help, value \
  }

#define SWITCH(name, letter, help)                                                \
  {                                                                               \
    name, letter, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_switch, help \
  }

static const GOptionEntry entries[] = {
  SWITCH ("all", 'a', "Record the whole system"),
  FLAG ("pid", 'p', parse_pids, "PID[,PID...]", "Record running processes"),
  FLAG ("cgroup", 0, parse_string, "PATH", "Record a cgroup and those below it"),
  FLAG ("host", 0, parse_string, "[USER@]HOST", "Record on another machine, through ssh"),
  SWITCH ("authorize", 0, "Ask for authorization, to sample the kernel and short processes too"),
  SWITCH ("no-authorize", 0, "Never ask for authorization, even if the targets need it"),
  FLAG ("env", 'e', parse_item, "KEY=VALUE", "Set a variable for the command"),
  FLAG ("duration", 'd', parse_seconds, "SECONDS", "Stop after this long"),
  FLAG ("delay", 0, parse_seconds, "SECONDS", "Wait before sampling"),
  FLAG ("frequency", 'F', parse_count, "HZ", "Samples per second of CPU time (999)"),
  FLAG ("event", 0, parse_string, "NAME", "What to sample, by perf's name (cpu-clock)"),
  FLAG ("period", 0, parse_count, "COUNT", "Sample once in this many events"),
  FLAG ("sampler", 0, parse_string, "auto|perf|timer|suspend|none", "How to take samples (auto)"),
  FLAG ("unwind", 0, parse_string, "auto|fp", "fp follows only frame pointers (auto)"),
  FLAG ("stack-size", 0, parse_count, "BYTES", "Stack to copy per sample, up to 64K (32K)"),
  FLAG ("ring-size", 0, parse_count, "BYTES", "Sample buffer per CPU (4M or more)"),
  FLAG ("debug-dir", 0, parse_debug_dir, "DIR", "Also look for debug files here"),
  SWITCH ("keep-secrets", 0, "Store arguments that look like passwords, instead of masking them"),
  SWITCH ("no-waits", 0, "Do not record where threads wait"),
  SWITCH ("off-cpu", 0, "Record where threads wait, which is the default"),
  SWITCH ("memprof", 0, "Record every allocation, and search for leaks"),
  SWITCH ("trace-functions", 0, "Record every call in code built with -finstrument-functions"),
  FLAG ("trace-depth", 0, parse_count, "COUNT", "Charge deeper calls to their callers"),
  FLAG ("trace-min-duration",
        0,
        parse_seconds,
        "TIME",
        "Charge shorter calls, as in 10us, to their callers"),
  FLAG ("counters",
        0,
        parse_string,
        "KIND,...|none",
        "Of cpu, memory, disk, network, battery, energy (all but energy)"),
  SWITCH ("scheduler", 0, "Record which thread ran on which CPU"),
  SWITCH ("journal", 0, "Record the system's log"),
  SWITCH ("session-bus", 0, "Record the messages on the session bus"),
  SWITCH ("system-bus", 0, "Record the messages on the system bus"),
  FLAG ("monitor-bus", 0, parse_item, "ADDRESS", "Record the messages on another bus"),
  FLAG ("service", 0, parse_item, "NAME", "Record the marks of a service, such as org.gnome.Shell"),
  SWITCH ("use-trace-fd", 0, "Take over what the command writes to SYSPROF_TRACE_FD"),
  FLAG ("trace-fd-variable",
        0,
        parse_item,
        "NAME",
        "Likewise for another variable, such as GJS_TRACE_FD"),
  { NULL },
};

/* @flag is "--name" or "-x". */
static const char *
property_of (const char *flag)
{
  for (guint i = 0; flag[1] != '-' && entries[i].long_name != NULL; i++)
    if (entries[i].short_name == flag[1])
      return entries[i].long_name;

  return flag + 2;
}

/**
 * sp_record_options_create_option_group:
 * @self: the options
 *
 * Makes the flags of `sysprof-cli record` for a [struct@GLib.OptionContext]. Parsing them changes
 * @self. The command is not among them.
 *
 * Returns: (transfer full): a group named `record`, which holds a reference to @self
 */
GOptionGroup *
sp_record_options_create_option_group (SpRecordOptions *self)
{
  GOptionGroup *group;

  g_return_val_if_fail (SP_IS_RECORD_OPTIONS (self), NULL);

  group = g_option_group_new ("record", "Recording options:", "Show the recording options",
                              g_object_ref (self), g_object_unref);
  g_option_group_add_entries (group, entries);
  return group;
}
