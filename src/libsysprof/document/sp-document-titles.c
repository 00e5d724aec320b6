/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads the command lines of processes, above all to tell the compilers of a build apart. */

#include "document/sp-document-private.h"

/* A program's name may have a target before it and a version after it. */
#define COMPILER                                                                                   \
  "^([\\w.-]+-)?(cc1(plus|obj|objplus)?|f951|gnat1|d21|go1|cc|c\\+\\+|gcc|g\\+\\+|gfortran|gdc"    \
  "|clang(\\+\\+|-cl|-tidy)?|flang|nvcc|tcc|rustc|clippy-driver|javac|valac|ghc|ocamlopt|s?ccache" \
  "|as|nasm|yasm)(-[0-9.]+)?$"

static gboolean
is_source (const char *word)
{
  static const char *const extensions[] = {
    "c",   "cc",  "cpp", "cxx", "c++", "C",    "cppm", "cu",  "m",   "mm",
    "i",   "ii",  "s",   "S",   "asm", "f",    "F",    "f90", "F90", "f95",
    "f03", "adb", "d",   "go",  "rs",  "java", "vala", "hs",  "ml",  NULL,
  };
  const char *dot = strrchr (word, '.');

  return *word != '-' && *word != '@' && dot != NULL && g_strv_contains (extensions, dot + 1);
}

/* Whether the word after @option is a file other than the source. */
static gboolean
names_other_file (const char *option)
{
  static const char *const options[] = {
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-include",
    "-imacros",
    "-dumpbase",
    "-dumpbase-ext",
    "-auxbase",
    "-main-file-name",
    "-dependency-file",
    "-I",
    "-D",
    "-x",
    NULL,
  };

  return g_strv_contains (options, option);
}

/* A command line need not begin with the program: that of a script begins with its interpreter. One
 * that a program has replaced with a status is kept whole.
 */
static const char *
find_arguments (const SpDocumentProcess *process)
{
  const char *line = process->command_line != NULL ? process->command_line : "";
  gsize length = strlen (process->name);

  for (const char *at = line; (at = strstr (at, process->name)) != NULL; at += length)
    if ((at == line || at[-1] == '/' || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
      return at + length + (at[length] == ' ');

  return line;
}

/* Returns the source file in the arguments of @process, or NULL if there are none or several. */
static const char *
find_source (SpDocumentBuilder *self, const SpDocumentProcess *process)
{
  g_auto (GStrv) words =
      g_strsplit (process->command_line != NULL ? process->command_line : "", " ", -1);
  gboolean takes_d = strstr (process->name, "gdc") != NULL || g_str_equal (process->name, "d21");
  const char *source = NULL;

  for (guint i = 1; words[0] != NULL && words[i] != NULL; i++)
    {
      /* To all but D's compiler, a `.d` file is a list of dependencies. */
      if (!is_source (words[i]) || names_other_file (words[i - 1]) ||
          (!takes_d && g_str_has_suffix (words[i], ".d")))
        continue;

      if (source != NULL && !g_str_equal (source, words[i]))
        return NULL;
      source = words[i];
    }

  return sp_document_builder_intern (self, source, NULL);
}

static const char *
get_base_name (const char *path)
{
  const char *slash = strrchr (path, '/');

  return slash != NULL ? slash + 1 : path;
}

void
sp_document_builder_title_processes (SpDocumentBuilder *self)
{
  g_autoptr (GRegex) compiler = g_regex_new (COMPILER, G_REGEX_RAW, 0, NULL);
  g_autoptr (GHashTable) paths = g_hash_table_new (g_str_hash, g_str_equal); /* by base name */
  g_autoptr (GHashTable) ambiguous = g_hash_table_new (g_str_hash, g_str_equal);
  SpDocumentProcess *processes = (SpDocumentProcess *) self->document->processes->data;
  guint n_processes = self->document->processes->len;

  for (guint i = 0; i < n_processes; i++)
    {
      SpDocumentProcess *process = &processes[i];
      const char *other;

      process->arguments = find_arguments (process);
      if (!g_regex_match (compiler, process->name, 0, NULL))
        continue;

      /* The driver knows better than what it runs: the assembler reads only a temporary file. */
      if (process->parent < i)
        process->source = processes[process->parent].source;
      if (process->source == NULL && (process->source = find_source (self, process)) == NULL)
        continue;

      other = g_hash_table_lookup (paths, get_base_name (process->source));
      if (other == NULL)
        g_hash_table_insert (paths, (gpointer) get_base_name (process->source),
                             (gpointer) process->source);
      else if (other != process->source)
        g_hash_table_add (ambiguous, (gpointer) get_base_name (process->source));
    }

  for (guint i = 0; i < n_processes; i++)
    {
      const char *source = processes[i].source;
      g_autofree char *title = NULL;

      if (source != NULL && !g_hash_table_contains (ambiguous, get_base_name (source)))
        source = get_base_name (source);

      title = g_strjoin (" ", processes[i].name, source, NULL);
      processes[i].title = sp_document_builder_intern (self, title, NULL);
    }
}
