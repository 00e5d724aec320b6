/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <stdio.h>
#include <unistd.h>

#include "commands/sp-cli-commands.h"
#include "output/sp-cli-message.h"
#include "record/sp-cli-record.h"
#include "sp-cli-output.h"
#include "upstream/sp-cli-upstream.h"

/* GNOME Sysprof's flags are translated into those of `record` and `merge`, which do the work. */

#define MIN_STACK_SIZE 256
#define MAX_STACK_SIZE 65536

typedef struct
{
  const char *name;
  char letter;
  const char *value;     /* the name of its value, if it takes one */
  const char *means;     /* the same as flags of `record`; the value is appended to the last */
  const char *no_effect; /* if there is no equivalent, why the flag has no effect */
} Flag;

static const Flag flags[] = {
  { "pid", 'p', "PID", "--pid=" },
  { "command", 'c', "COMMAND" },
  { "env", 'e', "KEY=VALUE", "--env=" },
  { "force", 'f', NULL, "--force" },
  { "no-cpu" },
  { "no-memory" },
  { "no-disk" },
  { "no-network" },
  { "no-battery" },
  { "rapl" },
  { "no-perf" },
  { "merge" },
  { "version" },
  { "stack-size", 0, "BYTES" },
  { "use-trace-fd", 0, NULL, "--use-trace-fd" },
  { "scheduler", 0, NULL, "--scheduler" },
  { "session-bus", 0, NULL, "--session-bus" },
  { "system-bus", 0, NULL, "--system-bus" },
  { "monitor-bus", 0, "ADDRESS", "--monitor-bus=" },
  { "gjs", 0, NULL, "--trace-fd-variable=GJS_TRACE_FD --env=GJS_ENABLE_PROFILER=1" },
  { "gtk", 0, NULL, "--trace-fd-variable=GTK_TRACE_FD" },
  { "gnome-shell", 0, NULL, "--service=org.gnome.Shell" },
  { "memprof", 0, NULL, "--memprof" },
  { "speedtrack", 0, NULL, "--off-cpu" },
  { "no-sysprofd", 0, NULL, "--no-authorize" },
  { "no-decode", 0, NULL, NULL, "names are always stored, as they are found" },
  { "no-debuginfod", 0, NULL, NULL, "recording never downloads" },
  { "buffer-size", 0, "PAGES", NULL, "if samples are lost, use `record --ring-size`" },
  { "no-throttle", 0, NULL, NULL, "the machine's settings are left alone" },
  { "power-profile", 0, "PROFILE", NULL, "the machine's settings are left alone" },
};

typedef struct
{
  gboolean is_set[G_N_ELEMENTS (flags)];
  char **values[G_N_ELEMENTS (flags)];
  char **files;
  char **command; /* NULL if there is none */
} Given;

static void
given_clear (Given *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (flags); i++)
    g_strfreev (self->values[i]);
  g_strfreev (self->files);
  g_strfreev (self->command);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Given, given_clear)

static guint
find (const char *name)
{
  guint i = 0;

  while (!g_str_equal (flags[i].name, name))
    i++;
  return i;
}

static gboolean
has (const Given *self, const char *name)
{
  return self->is_set[find (name)] || self->values[find (name)] != NULL;
}

static const char *
get_last (const Given *self, const char *name)
{
  char **values = self->values[find (name)];

  return values != NULL ? values[g_strv_length (values) - 1] : NULL;
}

static gboolean
parse (Given *self, int argc, char **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  GOptionEntry entries[G_N_ELEMENTS (flags) + 2] = {
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->files }
  };
  int end = 1;

  for (guint i = 0; i < G_N_ELEMENTS (flags); i++)
    entries[i + 1] = flags[i].value != NULL
                         ? (GOptionEntry){ flags[i].name, flags[i].letter, 0,
                                           G_OPTION_ARG_FILENAME_ARRAY, &self->values[i] }
                         : (GOptionEntry){ flags[i].name, flags[i].letter, 0, G_OPTION_ARG_NONE,
                                           &self->is_set[i] };

  while (end < argc && !g_str_equal (argv[end], "--"))
    end++;
  if (end + 1 < argc)
    self->command = g_strdupv (argv + end + 1);

  g_option_context_set_help_enabled (context, FALSE);
  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &end, &argv, error))
    return FALSE;

  if (self->files == NULL)
    self->files = g_new0 (char *, 1);
  if (!has (self, "command"))
    return TRUE;

  if (self->command == NULL)
    return g_shell_parse_argv (get_last (self, "command"), NULL, &self->command, error);

  g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                       "give the command with -c or after --, not both");
  return FALSE;
}

static void
add_plain_flags (const Given *self, GStrvBuilder *builder)
{
  for (guint i = 0; i < G_N_ELEMENTS (flags); i++)
    {
      const Flag *flag = &flags[i];

      if (flag->no_effect != NULL && has (self, flag->name))
        sp_cli_notice ("--%s has no effect: %s", flag->name, flag->no_effect);
      if (flag->means == NULL)
        continue;

      for (char **value = self->values[i]; value != NULL && *value != NULL; value++)
        {
          g_autofree char *word = g_strconcat (flag->means, *value, NULL);

          g_strv_builder_add (builder, word);
        }

      if (self->is_set[i] && self->command == NULL && strstr (flag->means, "trace-fd") != NULL)
        sp_cli_notice ("--%s has no effect without a command", flag->name);
      else if (self->is_set[i])
        {
          g_auto (GStrv) words = g_strsplit (flag->means, " ", -1);

          g_strv_builder_addv (builder, (const char **) words);
        }
    }
}

static void
add_counters (const Given *self, GStrvBuilder *builder)
{
  static const char *const refusals[] = { "no-cpu", "no-memory", "no-disk", "no-network",
                                          "no-battery" };
  g_autoptr (GString) kinds = g_string_new (has (self, "rapl") ? ",energy" : "");

  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++)
    if (!has (self, refusals[i]))
      g_string_append_printf (kinds, ",%s", refusals[i] + strlen ("no-"));

  g_strv_builder_add_many (builder, "--counters", kinds->len > 0 ? kinds->str + 1 : "none", NULL);
}

static void
add_sampler (const Given *self, GStrvBuilder *builder)
{
  const char *text = get_last (self, "stack-size");
  g_autofree char *nearest = NULL;
  guint64 size;

  if (has (self, "no-perf") && (has (self, "speedtrack") || has (self, "scheduler")))
    sp_cli_notice ("--no-perf has no effect: --speedtrack and --scheduler come from the sampler");
  else if (has (self, "no-perf"))
    g_strv_builder_add (builder, "--sampler=none");

  if (text == NULL)
    return;

  if (g_ascii_string_to_unsigned (text, 10, 1, G_MAXUINT64, &size, NULL))
    text = nearest = g_strdup_printf ("%u", (guint) CLAMP (size, MIN_STACK_SIZE, MAX_STACK_SIZE));

  /* With a size of 0 no stack is copied, so only frame pointers can be used to unwind. */
  if (g_str_equal (text, "0"))
    g_strv_builder_add (builder, "--unwind=fp");
  else
    g_strv_builder_add_many (builder, "--stack-size", text, NULL);
}

static int
run (int (*command) (int argc, char **argv), GStrvBuilder *builder)
{
  g_auto (GStrv) words = g_strv_builder_end (builder);
  guint n_words = g_strv_length (words);

  /* Pass a copy, because option parsing removes words from the vector. */
  g_autofree char **argv = g_memdup2 (words, (n_words + 1) * sizeof (char *));

  return command ((int) n_words, argv);
}

static int
merge (const Given *self)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (self->files[0] == NULL || isatty (STDOUT_FILENO))
    return sp_cli_misuse (NULL, "use it as in `sysprof-cli --merge FILE… > OUT`");

  g_strv_builder_add_many (builder, "merge", "-o", "/dev/stdout", "--", NULL);
  g_strv_builder_addv (builder, (const char **) self->files);
  return run (sp_cli_merge, builder);
}

/* Only regular files are tried, since opening a named pipe would disturb its reader. */
static gboolean
would_replace (const char *path)
{
  g_autoptr (SpOutputFile) output = NULL;
  g_autoptr (GError) error = NULL;

  if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
    output = sp_cli_output_new (path, SP_OUTPUT_FLAGS_NONE, FALSE, &error);

  return output == NULL && g_error_matches (error, G_IO_ERROR, G_IO_ERROR_EXISTS);
}

static int
record (const Given *self)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *path = self->files[0] != NULL ? self->files[0] : "capture.syscap";

  if (g_strv_length (self->files) > 1)
    return sp_cli_misuse (NULL, "there is no command “%s”. A program to record goes after --",
                          path);

  if (!has (self, "force") && would_replace (path))
    {
      sp_cli_notice (
          "“%s” exists. Use `sysprof-cli report` to read it, or --force to record over it", path);
      return SP_CLI_EXIT_OWN_FAILURE;
    }

  g_strv_builder_add_many (builder, "record", "--output", path, NULL);
  add_plain_flags (self, builder);
  add_counters (self, builder);
  add_sampler (self, builder);

  if (self->command == NULL && !has (self, "pid"))
    {
      sp_cli_notice (
          "recording the whole system until Ctrl+C. `sysprof-cli --help` lists the commands");
      g_strv_builder_add (builder, "--all");
    }

  g_strv_builder_add (builder, "--");
  if (self->command != NULL)
    g_strv_builder_addv (builder, (const char **) self->command);
  return run (sp_cli_record, builder);
}

void
sp_cli_upstream_list_flags (void)
{
  guint column = 0;

  for (guint i = 0; i < G_N_ELEMENTS (flags); i++)
    {
      if (column > 64)
        {
          putchar ('\n');
          column = 0;
        }
      column += printf ("%s--%s", column == 0 ? "  " : " ", flags[i].name);
      if (flags[i].value != NULL)
        column += printf ("=%s", flags[i].value);
    }
  putchar ('\n');
}

int
sp_cli_upstream (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_auto (Given) given = { 0 };

  if (!parse (&given, argc, argv, &error))
    return sp_cli_misuse (NULL, "%s", error->message);

  if (has (&given, "version"))
    return puts ("sysprof-cli (Sysprof SP) " PACKAGE_VERSION) < 0;

  return has (&given, "merge") ? merge (&given) : record (&given);
}
