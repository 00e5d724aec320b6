/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads the command lines of processes, above all to tell the compilers of a build apart. */

#include "document/sp-document-private.h"

/* A program's name may have a target before it and a version after it. */
#define COMPILER                                                                                   \
  "^([\\w.-]+-)?(cc1(plus|obj|objplus)?|f951|gnat1|d21|go1|cc|c\\+\\+|gcc|g\\+\\+|gfortran|gdc"    \
  "|clang(\\+\\+|-cl|-tidy)?|flang|nvcc|tcc|rustc|clippy-driver|javac|valac|ghc|ocamlopt|s?ccache" \
  "|as|nasm|yasm)(-[0-9.]+)?$"

/* Source files whose paths end in this many equal parts get the same title. */
#define MAX_PATH_PARTS 32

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

/* Returns the source file among the @words of a command line, or NULL if there are none or several.
 */
static const char *
find_source (const char *program, char **words)
{
  gboolean takes_d = strstr (program, "gdc") != NULL || g_str_equal (program, "d21");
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

  return source;
}

/* An assembler reads only a temporary file. It takes the source of its driver, or else that of the
 * compiler that wrote the file, for which @origins maps outputs to sources.
 */
static void
set_source (SpDocumentBuilder *self, guint index, GHashTable *origins)
{
  SpDocumentProcess *processes = (SpDocumentProcess *) self->document->processes->data;
  SpDocumentProcess *process = &processes[index];
  g_auto (GStrv) words =
      g_strsplit (process->command_line != NULL ? process->command_line : "", " ", -1);
  const char *source = process->parent < index ? processes[process->parent].source : NULL;

  if (source == NULL && (source = find_source (process->name, words)) == NULL)
    return;

  process->source =
      g_hash_table_lookup (origins, source) ?: sp_document_builder_intern (self, source, NULL);
  for (guint i = 1; words[0] != NULL && words[i] != NULL; i++)
    if (g_str_equal (words[i - 1], "-o") && is_source (words[i]))
      g_hash_table_insert (origins, g_strdup (words[i]), (gpointer) process->source);
}

/* Returns the end of @path that has one more part than @tail, a shorter end of it. */
static const char *
grow_tail (const char *path, const char *tail)
{
  const char *slash = memrchr (path, '/', tail - path - 1);

  return slash != NULL ? slash + 1 : path;
}

/* @paths maps each path to its last part. Lengthens those, by whole parts, until they differ. */
static void
shorten_paths (GHashTable *paths)
{
  gboolean has_grown = TRUE;

  for (guint n_parts = 0; has_grown && n_parts < MAX_PATH_PARTS; n_parts++)
    {
      g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
      g_autoptr (GHashTable) shared = g_hash_table_new (g_str_hash, g_str_equal);
      GHashTableIter iter;
      gpointer path, tail;

      for (g_hash_table_iter_init (&iter, paths); g_hash_table_iter_next (&iter, NULL, &tail);)
        if (!g_hash_table_add (seen, tail))
          g_hash_table_add (shared, tail);

      has_grown = FALSE;
      for (g_hash_table_iter_init (&iter, paths); g_hash_table_iter_next (&iter, &path, &tail);)
        if (g_hash_table_contains (shared, tail) && tail != path)
          {
            g_hash_table_iter_replace (&iter, (gpointer) grow_tail (path, tail));
            has_grown = TRUE;
          }
    }
}

void
sp_document_builder_title_processes (SpDocumentBuilder *self)
{
  g_autoptr (GRegex) compiler = g_regex_new (COMPILER, G_REGEX_RAW, 0, NULL);
  g_autoptr (GHashTable) origins = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) tails = g_hash_table_new (NULL, NULL);
  SpDocumentProcess *processes = (SpDocumentProcess *) self->document->processes->data;
  guint n_processes = self->document->processes->len;

  for (guint i = 0; i < n_processes; i++)
    {
      const char *source;

      processes[i].arguments = find_arguments (&processes[i]);
      if (g_regex_match (compiler, processes[i].name, 0, NULL))
        set_source (self, i, origins);
      if ((source = processes[i].source) != NULL)
        g_hash_table_insert (tails, (gpointer) source,
                             (gpointer) grow_tail (source, source + strlen (source)));
    }

  shorten_paths (tails);

  for (guint i = 0; i < n_processes; i++)
    {
      g_autofree char *title = g_strjoin (" ", processes[i].name,
                                          g_hash_table_lookup (tails, processes[i].source), NULL);

      processes[i].title = sp_document_builder_intern (self, title, NULL);
    }
}
