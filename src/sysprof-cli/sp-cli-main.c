/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "collect/sp-cli-collect.h"
#include "commands/sp-cli-commands.h"
#include "output/sp-cli-message.h"
#include "record/sp-cli-record.h"
#include "record/sp-cli-serve.h"
#include "sp-cli-memory.h"
#include "upstream/sp-cli-upstream.h"

typedef struct
{
  const char *name;
  int (*run) (int argc, char **argv);
  const char *summary;
} Command;

static const Command commands[] = {
  { "record", sp_cli_record, "Profile a command, running processes or the whole system" },
  { "collect", sp_cli_collect, "Profile always, within a quota, and report on any period" },
  { "info", sp_cli_info, "Tell what a profile holds, and how good its data is" },
  { "report", sp_cli_report, "Show where the time went" },
  { "annotate", sp_cli_annotate, "Show the cost of a function's lines and instructions" },
  { "compare", sp_cli_compare, "Run two commands, and tell whether and where they differ" },
  { "diff", sp_cli_diff, "Compare two profiles, telling changes from noise" },
  { "export", sp_cli_export, "Write a flame graph, or another tool's format" },
  { "merge", sp_cli_merge, "Join profiles into one capture" },
  { "symbolize", sp_cli_symbolize, "Store the best names to be found in a capture" },
  { "dump", sp_cli_dump, "List the frames of a capture" },
};

static void
print_help (void)
{
  fputs ("Usage:\n"
         "  sysprof-cli COMMAND [OPTION…] [ARGUMENT…]\n"
         "\n"
         "Profiles Linux programs as they are, and reads other profilers' files.\n"
         "\n"
         "Commands:\n",
         stdout);
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    printf ("  %-10s %s\n", commands[i].name, commands[i].summary);
  fputs ("\n"
         "To begin:\n"
         "  sysprof-cli record -- xz -k big.tar\n"
         "  sysprof-cli report capture.syscap\n"
         "\n"
         "`sysprof-cli COMMAND --help` lists the options of a command.\n"
         "\n"
         "`sysprof-cli [FLAG…] [FILE] [-- PROGRAM…]` records with GNOME Sysprof's flags:\n",
         stdout);
  sp_cli_upstream_list_flags ();
}

/* Returns -1 if there is no such command. */
static int
run_command (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (argv[0], commands[i].name))
      {
        g_autofree char *name = g_strconcat ("sysprof-cli ", commands[i].name, NULL);

        g_set_prgname (name);
        return commands[i].run (argc, argv);
      }

  return -1;
}

/* In GNOME Sysprof's syntax, `sysprof-cli WORD` records the whole system into the file WORD.
 * Without a dot, a slash or a recording flag, the word is far more likely a mistyped command.
 */
static gboolean
is_meant_as_command (int argc, char **argv)
{
  return argc > 1 && argv[1][0] != '-' && strpbrk (argv[1], "./") == NULL &&
         (argc == 2 || argv[2][0] != '-');
}

static int
run (int argc, char **argv)
{
  gboolean is_topic = argc > 2 && g_str_equal (argv[1], "help");
  int status = -1;

  /* This is a flag, because GNOME's program of this name would take a word for a file, and record
   * the whole system into it.
   */
  if (argc == 2 && g_str_equal (argv[1], "--serve"))
    return sp_cli_serve ();

  if (is_topic)
    status = run_command (2, (char *[]){ argv[2], (char *) "--help", NULL });
  else if (argc > 1)
    status = run_command (argc - 1, argv + 1);
  if (status != -1)
    return status;

  if (!is_topic && argc > 1 &&
      g_strv_contains ((const char *[]){ "help", "--help", "-h", NULL }, argv[1]))
    {
      print_help ();
      return SP_CLI_EXIT_OK;
    }

  if (is_topic || is_meant_as_command (argc, argv))
    return sp_cli_misuse (NULL, "there is no command “%s”", argv[1 + is_topic]);
  return sp_cli_upstream (argc, argv);
}

int
main (int argc, char **argv)
{
  int status;

  /* Take only the character set from the locale. Messages are in English, and numbers must be
   * formatted the same everywhere.
   */
  setlocale (LC_CTYPE, "");
  sp_cli_exit_when_out_of_memory (SP_CLI_EXIT_ERROR);

  status = run (argc, argv);

  /* If an earlier write failed, stdio has kept only its error flag and not the errno. A write of
   * zero bytes may fail in the same way and so give the cause.
   */
  errno = 0;
  if (fflush (stdout) != 0 || ferror (stdout))
    {
      if (errno == 0 && write (STDOUT_FILENO, "", 0) == 0)
        errno = EIO;
      sp_cli_notice ("cannot write to standard output: %s", g_strerror (errno));
      return SP_CLI_EXIT_ERROR;
    }

  return status;
}
