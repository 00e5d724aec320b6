/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The format of Callgrind and Cachegrind. It has each function's own cost, and the cost of each
 * call from one function to another. Stacks cannot be derived from those, so each row has one
 * frame.
 */

#include "formats/io/sp-lines-private.h"
#include "formats/named/sp-named-profile-private.h"

#define MAX_POSITIONS 3

typedef struct
{
  SpNamedProfile *profile;
  GStringChunk *texts;
  GHashTable *names; /* the letter of a kind of name, and "(NUMBER)" → the name */
  GStrv events;
  guint n_positions;
  int line_column; /* -1 if there is none */
  gint64 positions[MAX_POSITIONS];
  gint64 pid, tid;
  const char *program, *module, *function, *function_file, *file;
  gboolean skips_line; /* the next has the cost of a call, or the source of a jump */
} Reader;

/* `(7) name` defines a number, and `(7)` uses it. Objects, files and functions count separately. */
static const char *
read_name (Reader *self, char kind, char *text)
{
  gsize length = *g_strstrip (text) == '(' ? strspn (text + 1, G_CSET_DIGITS) + 2 : 0;
  g_autofree char *key = NULL;

  if (length <= 2 || text[length - 1] != ')')
    return g_string_chunk_insert_const (self->texts, text);

  key = g_strdup_printf ("%c%.*s", kind, (int) MIN (length, 32), text);
  if (text[length] != 0)
    g_hash_table_insert (self->names, g_strdup (key),
                         g_string_chunk_insert_const (self->texts, g_strchug (text + length)));
  return g_hash_table_lookup (self->names, key);
}

static void
read_position_line (Reader *self, const char *key, char *value)
{
  if (g_str_equal (key, "calls") || g_str_equal (key, "jump") || g_str_equal (key, "jcnd"))
    self->skips_line = TRUE;
  else
    {
      const char *name = read_name (self,
                                    g_str_has_suffix (key, "ob")   ? 'o'
                                    : g_str_has_suffix (key, "fn") ? 'n'
                                                                   : 'f',
                                    value);

      if (g_str_equal (key, "ob"))
        self->module = g_strcmp0 (name, "???") != 0 ? name : NULL;
      else if (g_str_equal (key, "fn"))
        self->function = name, self->file = self->function_file;
      else if (*key == 'f')
        self->file = g_strcmp0 (name, "???") != 0 ? name : NULL;

      if (g_str_equal (key, "fl"))
        self->function_file = self->file;
    }
}

static void
read_header_line (Reader *self, const char *key, char *value)
{
  g_auto (GStrv) words = g_regex_split_simple ("\\s+", g_strstrip (value), G_REGEX_RAW, 0);

  if (g_str_equal (key, "events"))
    {
      g_strfreev (self->events);
      self->events = g_steal_pointer (&words);
    }
  else if (g_str_equal (key, "positions"))
    {
      self->n_positions = CLAMP (g_strv_length (words), 1, MAX_POSITIONS);
      self->line_column =
          g_strv_contains ((const char *const *) words, "line") ? (int) self->n_positions - 1 : -1;
    }
  else if (g_str_equal (key, "pid"))
    self->pid = g_ascii_strtoll (value, NULL, 10);
  else if (g_str_equal (key, "thread"))
    self->tid = g_ascii_strtoll (value, NULL, 10);
  else if (g_str_equal (key, "cmd") && words[0] != NULL)
    {
      self->program = g_string_chunk_insert_const (self->texts, basename (words[0]));
      sp_document_builder_add_metadata (self->profile->builder, "command", value);
    }
}

static gint64
read_number (char **text)
{
  gboolean is_hex = g_str_has_prefix (*text, "0x");

  return (gint64) g_ascii_strtoull (*text, text, is_hex ? 16 : 10);
}

/* A position may be given as a distance from the last one, or as `*` for the same. */
static void
read_cost_line (Reader *self, char *text)
{
  SpNamedProfile *profile = self->profile;
  guint32 frame, thread;

  for (guint i = 0; i < self->n_positions; i++)
    {
      char sign = *(text += strspn (text, " \t"));
      guint64 number;

      text += sign == '+' || sign == '-' || sign == '*';
      number = sign != '*' ? read_number (&text) : 0;
      self->positions[i] = (gint64) (sign == '-'                  ? self->positions[i] - number
                                     : sign == '+' || sign == '*' ? self->positions[i] + number
                                                                  : number);
    }

  if (self->skips_line || self->events == NULL)
    {
      self->skips_line = FALSE;
      return;
    }

  frame = sp_named_profile_add_frame (
      profile, (SpNamedFrame){ self->function, self->module, .file = self->function_file });
  if (self->line_column >= 0 && self->file != NULL)
    frame = sp_document_builder_add_frame (
        profile->builder, sp_document_function_of (profile->builder->document, frame), self->file,
        CLAMP (self->positions[self->line_column], 0, G_MAXINT32), 0, FALSE);
  thread = sp_named_profile_add_thread (profile, self->pid, self->program, self->tid, NULL);

  for (char **event = self->events;
       *event != NULL && g_ascii_isdigit (*(text += strspn (text, " \t"))); event++)
    {
      gint64 cost = read_number (&text);

      if (cost != 0)
        sp_named_profile_add_row (
            profile, sp_named_profile_add_metric (profile, *event, SP_UNIT_COUNT, 0), 0, thread,
            sp_named_profile_push (profile, SP_NO_ID, frame), cost);
    }
}

static gboolean
read_line (char *line, gsize length, guint64 number, gpointer user_data, GError **error)
{
  Reader *self = user_data;
  char *end = line + strspn (line, G_CSET_a_2_z), separator = *end;

  if (g_ascii_isdigit (*line) || (*line != 0 && strchr ("+-*", *line) != NULL))
    read_cost_line (self, line);
  else if (end != line && (separator == '=' || separator == ':'))
    {
      *end = 0;
      (separator == '=' ? read_position_line : read_header_line) (self, line, end + 1);
    }

  return sp_named_profile_check (self->profile);
}

gboolean
sp_looks_like_callgrind (const guint8 *head, gsize size)
{
  g_autofree char *text = g_strndup ((const char *) head, MIN (size, 16384));

  return g_regex_match_simple ("\\A(\xef\xbb\xbf)?(?>(#.*|[a-z]+:.*|\\s*)\n)*?events:", text,
                               G_REGEX_RAW, 0);
}

SpDocument *
sp_import_callgrind (const SpImport *import, GError **error)
{
  g_auto (SpNamedProfile) profile = sp_named_profile_make (import, "callgrind");
  g_autoptr (GStringChunk) texts = g_string_chunk_new (1 << 16);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Reader self = { &profile, texts, names, .n_positions = 1 };
  g_auto (GStrv) events = NULL;
  GError *failure = NULL;

  sp_lines_read (import->input, read_line, &self, &failure);
  events = self.events;
  if (failure != NULL)
    {
      g_propagate_error (error, failure);
      return NULL;
    }

  for (guint i = 0; i < profile.builder->document->metrics->len; i++)
    sp_document_builder_set_exact (profile.builder, i);
  sp_document_builder_add_notice (
      profile.builder,
      "Callgrind's format has no stacks, so each function has only its own cost, and no callers.");
  sp_document_builder_set_timeless (profile.builder, 0);
  return sp_named_profile_finish (&profile, events != NULL ? events[0] : NULL, error);
}
