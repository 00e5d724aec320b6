/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The text of `perf script`: a line for each sample, and under it a line for each frame. */

#include "base/sp-limits.h"
#include "formats/io/sp-lines-private.h"
#include "formats/named/sp-named-profile-private.h"

/* A command's name may hold spaces and digits, so each later field is matched exactly. */
#define HEADER                                                                                \
  "^\\s*(?<command>\\S.{0,63}?)\\s+(?:(?<pid>-?\\d+)/)?(?<tid>-?\\d+)\\s+(?:\\[\\d+\\]\\s+)?" \
  "(?:[KUHGgMES.]+\\s+)?(?:(?<time>\\d+\\.\\d+):\\s*)?(?:(?<period>\\d+)\\s+)?"               \
  "(?:(?<event>[^\\s\\d]\\S*):(?:\\s+|$))?(?(time)|(?(event)|(?!)))(?<rest>.*)"
#define MAX_LINE_LENGTH (2 * SP_MAX_NAME_LENGTH)

typedef struct
{
  SpNamedProfile *profile;
  GRegex *header;
  GHashTable *frames; /* the text of a frame → its id + 1 */
  GHashTable *names;  /* pid → the name of its process */
  char *cpu_event;    /* the first event that measures CPU time */
  gboolean has_times;
  guint64 first_skipped;

  /* The sample that is being read, if @event is not NULL. */
  char *event;
  char *rest;
  guint32 thread;
  gint64 time;
  gint64 period;
  GPtrArray *lines; /* innermost first */
} Reader;

/* Splits `ADDRESS NAME+0xOFFSET (MODULE)`, with `\nFILE:LINE` if that is known, in place. */
static SpNamedFrame
parse_frame (char *text)
{
  char *place = strchr (text, '\n'), *name = text + strspn (text, "0123456789abcdef"), *open,
       *offset;
  SpNamedFrame frame = { 0 };
  int depth = 0;

  if (place != NULL)
    {
      char *colon = strrchr (place, ':');

      *place = 0;
      frame.inlined = g_str_has_suffix (place + 1, " (inlined)");
      if (colon != NULL && (frame.line = g_ascii_strtoll (colon + 1, NULL, 10)) > 0)
        frame.file = place + 1, *colon = 0;
    }

  for (open = text + strlen (text) - 1;
       open > name && (depth += (*open == ')') - (*open == '(')) > 0;)
    open--;
  if (open > name && *open == '(' && open[-1] == ' ')
    {
      open[-1] = open[strlen (open) - 1] = 0;
      frame.inlined |= g_str_equal (open + 1, "inlined");
      frame.module = g_str_equal (open + 1, "inlined") || g_str_equal (open + 1, "[unknown]")
                         ? NULL
                         : open + 1;
    }

  if ((offset = g_strrstr (name, "+0x")) != NULL)
    *offset = 0;
  frame.name = *g_strstrip (name) != 0 ? name : "[unknown]";
  return frame;
}

/* Inlined code has no module of its own, and takes that of its caller. */
static guint32
push_frame (Reader *self, guint32 caller, const char *line)
{
  SpDocument *document = self->profile->builder->document;
  const char *module = "";
  g_autofree char *key = NULL;
  guint id;

  if (caller != SP_NO_ID && strstr (line, "(inlined)") != NULL)
    module =
        sp_document_get_module (
            document,
            sp_document_function_at (
                document, sp_document_function_of (document, document->stacks.stacks[caller].item))
                ->module)
            ->path;

  key = g_strconcat (module, "\t", line, NULL);
  if ((id = GPOINTER_TO_UINT (g_hash_table_lookup (self->frames, key))) == 0)
    {
      g_autofree char *copy = g_strdup (line);
      SpNamedFrame frame = parse_frame (copy);

      frame.module = frame.module ?: module;
      id = 1 + sp_named_profile_add_frame (self->profile, frame);
      g_hash_table_insert (self->frames, g_steal_pointer (&key), GUINT_TO_POINTER (id));
    }

  return sp_named_profile_push (self->profile, caller, id - 1);
}

static gboolean
is_frame (const char *text)
{
  gsize length = strspn (text, "0123456789abcdef");

  return length > 0 && (text[length] == ' ' || text[length] == 0);
}

/* The metrics are those that the same perf.data would give. */
static void
end_sample (Reader *self)
{
  SpNamedProfile *profile = self->profile;
  g_autofree char *event = g_steal_pointer (&self->event), *rest = g_steal_pointer (&self->rest);
  gboolean is_clock = event != NULL && strstr (event, "-clock") != NULL, is_cpu;
  guint32 stack = SP_NO_ID;

  if (event == NULL)
    return;

  if (self->lines->len == 0 && is_frame (rest) && g_str_has_suffix (rest, ")"))
    stack = push_frame (self, stack, rest);
  for (guint i = self->lines->len; i-- > 0;)
    stack = push_frame (self, stack, self->lines->pdata[i]);
  g_ptr_array_set_size (self->lines, 0);

  if (self->cpu_event == NULL && (*event == 0 || sp_event_measures_cpu_time (event)))
    {
      self->cpu_event = g_strdup (event);
      sp_document_builder_add_metadata (profile->builder, "event", event);
    }

  if ((is_cpu = g_strcmp0 (self->cpu_event, event) == 0))
    sp_named_profile_add_row (
        profile,
        sp_named_profile_add_metric (profile, "cpu", SP_UNIT_SAMPLES, is_clock ? self->period : 0),
        self->time, self->thread, stack, 1);
  if (*event != 0 && (!is_cpu || (!is_clock && self->period > 0)))
    sp_named_profile_add_row (profile,
                              sp_named_profile_add_metric (profile, event,
                                                           self->period == 0 ? SP_UNIT_SAMPLES
                                                           : is_clock        ? SP_UNIT_NANOSECONDS
                                                                             : SP_UNIT_COUNT,
                                                           0),
                              self->time, self->thread, stack, MAX (self->period, 1));
}

static char *
fetch (GMatchInfo *match, const char *name)
{
  return g_match_info_fetch_named (match, name) ?: g_strdup ("");
}

static double
fetch_number (GMatchInfo *match, const char *name)
{
  g_autofree char *text = fetch (match, name);

  return g_ascii_strtod (text, NULL);
}

/* By default perf prints no pid. Then each thread counts as a process. */
static void
begin_sample (Reader *self, GMatchInfo *match)
{
  g_autofree char *command = fetch (match, "command");
  gint64 tid = sp_round (fetch_number (match, "tid")),
         pid = sp_round (fetch_number (match, "pid")) ?: tid;
  gpointer key = GINT_TO_POINTER ((int) pid);

  if (pid == tid || !g_hash_table_contains (self->names, key))
    g_hash_table_insert (self->names, key, g_strdup (command));

  self->thread = sp_named_profile_add_thread (self->profile, pid,
                                              g_hash_table_lookup (self->names, key), tid, command);
  self->time = sp_round (fetch_number (match, "time") * 1e9);
  self->has_times |= self->time != 0;
  self->period = sp_round (fetch_number (match, "period"));
  self->event = fetch (match, "event");
  self->rest = g_strstrip (fetch (match, "rest"));
}

static gboolean
read_line (char *line, gsize length, guint64 number, gpointer user_data, GError **error)
{
  Reader *self = user_data;
  const char *text = g_strchomp (line) + strspn (line, " \t");
  gboolean is_inside = self->event != NULL && text != line && length < MAX_LINE_LENGTH;
  g_autoptr (GMatchInfo) match = NULL;

  if (*text == 0 || *line == '#')
    end_sample (self);
  else if (*line != '\t' && length < MAX_LINE_LENGTH &&
           g_regex_match (self->header, line, 0, &match))
    {
      end_sample (self);
      if (strstr (line, " PERF_RECORD_") == NULL)
        begin_sample (self, match);
    }
  else if (is_inside && is_frame (text) &&
           sp_document_builder_check_depth (self->profile->builder, self->lines->len))
    g_ptr_array_add (self->lines, g_strdup (text));
  else if (is_inside && self->lines->len > 0)
    {
      g_autofree char *frame = g_ptr_array_steal_index (self->lines, self->lines->len - 1);

      g_ptr_array_add (self->lines, strchr (frame, '\n') == NULL
                                        ? g_strconcat (frame, "\n", text, NULL)
                                        : g_strdup (frame));
    }
  else if (!is_inside && self->first_skipped == 0)
    self->first_skipped = number;

  return sp_named_profile_check (self->profile);
}

static GRegex *
compile_header (void)
{
  return g_regex_new (HEADER, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

typedef struct
{
  GRegex *header;
  guint n_others;
  gboolean is_found;
} Guess;

static gboolean
guess_line (char *line, gsize length, guint64 number, gpointer user_data, GError **error)
{
  Guess *guess = user_data;

  if (*g_strchomp (line) == 0 || *line == '#')
    return TRUE;

  /* A line of folded text ends in its weight. A few warnings may come first. */
  guess->is_found =
      length < 1000 && strchr (line, ';') == NULL && g_regex_match (guess->header, line, 0, NULL);
  return !guess->is_found && ++guess->n_others < 8;
}

gboolean
sp_looks_like_perf_script (const guint8 *head, gsize size)
{
  g_autoptr (GRegex) header = compile_header ();
  Guess guess = { header };

  sp_lines_read_head (head, size, guess_line, &guess);
  return guess.is_found;
}

SpDocument *
sp_import_perf_script (const SpImport *import, GError **error)
{
  g_auto (SpNamedProfile) profile = sp_named_profile_make (import, "perf-script");
  g_autoptr (GRegex) header = compile_header ();
  g_autoptr (GHashTable) frames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  Reader self = { &profile, header, frames, names, .lines = lines };
  g_autoptr (GError) failure = NULL;

  sp_lines_read (import->input, read_line, &self, &failure);
  end_sample (&self);
  g_free (self.cpu_event);
  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return NULL;
    }

  if (self.first_skipped != 0)
    sp_document_builder_add_notice (profile.builder,
                                    "Some lines are not part of a sample, and were left out. The "
                                    "first is line %" G_GUINT64_FORMAT ".",
                                    self.first_skipped);
  if (!self.has_times)
    sp_document_builder_set_timeless (profile.builder, 0);
  return sp_named_profile_finish (&profile, "cpu", error);
}
