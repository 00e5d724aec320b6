/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <unistd.h>

#include "sp-agent-arguments.h"

static const char *const counter_kinds[] = {
  "cpu", "memory", "disk", "network", "battery", "energy"
};

typedef struct
{
  char **forward_fds;
  char **environment;
  char *directory;
  char *power_profile;
  gboolean counters[G_N_ELEMENTS (counter_kinds)];
  gboolean clear_env, decode, perf, memprof, compositor, gjs, tracefd, scheduler;
  gboolean session_bus, system_bus, no_throttle, off_cpu, no_waits, trace_functions;
} Flags;

static void
flags_clear (Flags *self)
{
  g_strfreev (self->forward_fds);
  g_strfreev (self->environment);
  g_free (self->directory);
  g_free (self->power_profile);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Flags, flags_clear)

#define REFUSE(...) \
  (g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)

static gboolean
parse_flags (SpAgentArguments *self, Flags *flags, int *argc, char ***argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("--capture PATH -- COMMAND…");
  const GOptionEntry entries[] = {
    { "capture", 0, 0, G_OPTION_ARG_FILENAME, &self->capture, "Write the capture here", "PATH" },
    { "read-fd", 0, 0, G_OPTION_ARG_INT, &self->read_fd, "Read D-Bus messages from here", "FD" },
    { "write-fd", 0, 0, G_OPTION_ARG_INT, &self->write_fd, "Write D-Bus messages to here", "FD" },
    { "forward-fd", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->forward_fds,
      "Pass a descriptor on to the command", "FD" },
    { "directory", 0, 0, G_OPTION_ARG_FILENAME, &flags->directory, "Run the command here", "PATH" },
    { "env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->environment,
      "Set a variable for the command", "KEY=VALUE" },
    { "clear-env", 0, 0, G_OPTION_ARG_NONE, &flags->clear_env,
      "Give the command no other variables" },
    { "perf", 0, 0, G_OPTION_ARG_NONE, &flags->perf, "Sample the command's stacks and waits" },
    { "no-waits", 0, 0, G_OPTION_ARG_NONE, &flags->no_waits, "Do not record where threads wait" },
    { "off-cpu", 0, 0, G_OPTION_ARG_NONE, &flags->off_cpu, "The same as --perf" },
    { "scheduler", 0, 0, G_OPTION_ARG_NONE, &flags->scheduler,
      "Sample, and record which thread ran on which CPU" },
    { "memprof", 0, 0, G_OPTION_ARG_NONE, &flags->memprof, "Record every allocation" },
    { "trace-functions", 0, 0, G_OPTION_ARG_NONE, &flags->trace_functions,
      "Record every call in code built with -finstrument-functions" },
    { "cpu", 0, 0, G_OPTION_ARG_NONE, &flags->counters[0], "Record the use of the CPUs" },
    { "memory", 0, 0, G_OPTION_ARG_NONE, &flags->counters[1], "Record the use of memory" },
    { "disk", 0, 0, G_OPTION_ARG_NONE, &flags->counters[2], "Record the use of disks" },
    { "net", 0, 0, G_OPTION_ARG_NONE, &flags->counters[3], "Record the use of the network" },
    { "battery", 0, 0, G_OPTION_ARG_NONE, &flags->counters[4], "Record the battery's charge" },
    { "energy", 0, 0, G_OPTION_ARG_NONE, &flags->counters[5], "Record the use of energy" },
    { "compositor", 0, 0, G_OPTION_ARG_NONE, &flags->compositor, "Record GNOME Shell's marks" },
    { "gjs", 0, 0, G_OPTION_ARG_NONE, &flags->gjs, "Record GJS's own samples" },
    { "tracefd", 0, 0, G_OPTION_ARG_NONE, &flags->tracefd,
      "Take over what the command writes to SYSPROF_TRACE_FD" },
    { "session-bus", 0, 0, G_OPTION_ARG_NONE, &flags->session_bus, "Record the session bus" },
    { "system-bus", 0, 0, G_OPTION_ARG_NONE, &flags->system_bus, "Record the system bus" },
    { "decode", 0, 0, G_OPTION_ARG_NONE, &flags->decode, "Store names, as is always done" },
    { "no-throttle", 0, 0, G_OPTION_ARG_NONE, &flags->no_throttle, "No effect" },
    { "power-profile", 0, 0, G_OPTION_ARG_FILENAME, &flags->power_profile, "No effect", "PROFILE" },
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->version, "Print the version" },
    { NULL },
  };

  g_option_context_set_summary (context,
                                "Records COMMAND on behalf of an IDE, and ends as it does.");
  g_option_context_set_strict_posix (context, TRUE);
  g_option_context_add_main_entries (context, entries, NULL);
  return g_option_context_parse (context, argc, argv, error);
}

/* Keeps the command from inheriting @fd, unless it is a standard stream. */
static gboolean
claim_fd (const char *flag, int fd, GError **error)
{
  if (fcntl (fd, F_GETFD) < 0)
    return REFUSE ("%s names the descriptor %d, which is not open", flag, fd);

  if (fd > STDERR_FILENO)
    fcntl (fd, F_SETFD, FD_CLOEXEC);
  return TRUE;
}

/* This must run before anything is opened. If an argument names a closed descriptor, a file of ours
 * could otherwise get that number and be taken for it.
 */
static gboolean
claim_fds (SpAgentArguments *self, const Flags *flags, GArray *forwarded, GError **error)
{
  if ((self->read_fd == -1) != (self->write_fd == -1))
    return REFUSE ("--read-fd and --write-fd go together");
  if (self->read_fd != -1 && (!claim_fd ("--read-fd", self->read_fd, error) ||
                              !claim_fd ("--write-fd", self->write_fd, error)))
    return FALSE;

  for (char **text = flags->forward_fds; text != NULL && *text != NULL; text++)
    {
      guint64 number;
      gboolean is_new = TRUE;
      int fd;

      if (!g_ascii_string_to_unsigned (*text, 10, 0, G_MAXINT, &number, NULL))
        return REFUSE ("--forward-fd takes a descriptor's number, not “%s”", *text);

      fd = (int) number;
      if (fd == self->read_fd || fd == self->write_fd)
        return REFUSE ("the descriptor %d carries D-Bus, and cannot be forwarded", fd);
      if (!claim_fd ("--forward-fd", fd, error))
        return FALSE;

      for (guint i = 0; i < forwarded->len; i++)
        is_new &= g_array_index (forwarded, int, i) != fd;
      if (is_new && fd > STDERR_FILENO)
        g_array_append_val (forwarded, fd);
    }

  return TRUE;
}

static SpProfiler *
create_profiler (const Flags *flags, char **command, GError **error)
{
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();
  g_autoptr (GString) counters = g_string_new (NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) environment = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (counter_kinds); i++)
    if (flags->counters[i])
      g_string_append_printf (counters, "%s%s", counters->len > 0 ? "," : "", counter_kinds[i]);

  if (flags->gjs)
    {
      g_strv_builder_add (builder, "GJS_ENABLE_PROFILER=1");
      g_object_set (options, "trace-fd-variables", (const char *[]){ "GJS_TRACE_FD", NULL }, NULL);
    }
  if (flags->environment != NULL)
    g_strv_builder_addv (builder, (const char **) flags->environment);
  environment = g_strv_builder_end (builder);

  if (flags->compositor)
    g_object_set (options, "services", (const char *[]){ "org.gnome.Shell", NULL }, NULL);

  g_object_set (options, "command", command, "environment", environment, "directory",
                flags->directory, "sampler",
                flags->perf || flags->off_cpu || flags->scheduler ? "auto" : "none", "counters",
                counters->len > 0 ? counters->str : "none", "off-cpu", !flags->no_waits,
                "scheduler", flags->scheduler, "memprof", flags->memprof, "trace-functions",
                flags->trace_functions, "use-trace-fd", flags->tracefd, "session-bus",
                flags->session_bus, "system-bus", flags->system_bus, NULL);
  return sp_record_options_create_profiler (options, error);
}

gboolean
sp_agent_arguments_parse (SpAgentArguments *self, int argc, char **argv, GError **error)
{
  g_autoptr (GArray) forwarded = g_array_new (FALSE, FALSE, sizeof (int));
  g_auto (Flags) flags = { 0 };
  char **command;

  *self = (SpAgentArguments){ .read_fd = -1, .write_fd = -1, .notices = g_ptr_array_new () };
  if (!parse_flags (self, &flags, &argc, &argv, error))
    return FALSE;
  if (self->version)
    return TRUE;

  command = argv + (argc > 1 && g_str_equal (argv[1], "--") ? 2 : 1);
  if (self->capture == NULL)
    return REFUSE ("--capture PATH is missing");
  if (command[0] == NULL)
    return REFUSE ("there is no command to record. Give it after --");

  if (!claim_fds (self, &flags, forwarded, error) ||
      (self->profiler = create_profiler (&flags, command, error)) == NULL)
    return FALSE;

  sp_profiler_set_spawn_inherit_environ (self->profiler, !flags.clear_env);
  for (guint i = 0; i < forwarded->len; i++)
    sp_local_profiler_take_spawn_fd (SP_LOCAL_PROFILER (self->profiler),
                                     g_array_index (forwarded, int, i),
                                     g_array_index (forwarded, int, i));

  if (flags.no_throttle)
    g_ptr_array_add (self->notices,
                     "--no-throttle has no effect: the machine's settings are left alone");
  if (flags.power_profile != NULL && flags.power_profile[0] != 0)
    g_ptr_array_add (self->notices,
                     "--power-profile has no effect: the machine's settings are left alone");
  return TRUE;
}

void
sp_agent_arguments_clear (SpAgentArguments *self)
{
  g_clear_pointer (&self->capture, g_free);
  g_clear_pointer (&self->notices, g_ptr_array_unref);
  g_clear_object (&self->profiler);
}
