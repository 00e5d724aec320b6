/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The formats that pprof read before it had its own: the CPU and heap profiles of gperftools. Both
 * have stacks of addresses, and then the text of /proc/self/maps.
 */

#include <math.h>

#include "base/sp-cursor-private.h"
#include "base/sp-limits.h"
#include "document/load/sp-address-stacks-private.h"
#include "formats/named/sp-named-profile-private.h"

#define PID 1

typedef struct
{
  SpNamedProfile *profile;
  SpAddressStacks *stacks; /* NULL in the first pass, which only looks for the end of the stacks */
  SpProcess *process;
  GArray *addresses;
} Reader;

static void
add_row (Reader *self, const char *name, SpUnit unit, gint64 period, gint64 weight)
{
  if (self->stacks != NULL && weight != 0 &&
      sp_document_builder_check_depth (self->profile->builder, self->addresses->len))
    sp_named_profile_add_row (self->profile,
                              sp_named_profile_add_metric (self->profile, name, unit, period), 0,
                              sp_address_stacks_add_thread (self->stacks, self->process, PID, 0),
                              sp_address_stacks_add_stack (self->stacks, self->process, 0,
                                                           (guint64 *) self->addresses->data,
                                                           self->addresses->len, FALSE),
                              weight);
}

static guint64
read_word (SpCursor *in, gsize size)
{
  return size == 8 ? sp_cursor_u64 (in) : sp_cursor_u32 (in);
}

/* A CPU profile begins with the words 0, 3 and 0. Returns their size, or 0. */
static gsize
find_word_size (const guint8 *head, gsize size, gboolean *swap)
{
  for (gsize word = 8; word >= 4; word /= 2)
    for (*swap = FALSE; *swap <= TRUE; ++*swap)
      {
        SpCursor in = sp_cursor_make (head, size);
        guint64 words[3];

        in.swap = *swap;
        for (guint i = 0; i < G_N_ELEMENTS (words); i++)
          words[i] = read_word (&in, word);
        if (words[0] == 0 && words[1] == 3 && words[2] == 0 && !in.failed)
          return word;
      }

  return 0;
}

/* Returns where the stacks end. Each has a count, a length and its addresses. */
static const char *
read_cpu_stacks (Reader *self, SpCursor in)
{
  gsize word = find_word_size (in.at, sp_cursor_left (&in), &in.swap);
  guint64 microseconds;

  sp_cursor_take (&in, 3 * word);
  microseconds = read_word (&in, word);
  read_word (&in, word);

  while (sp_named_profile_check (self->profile))
    {
      guint64 count = read_word (&in, word), length = read_word (&in, word);

      g_array_set_size (self->addresses, 0);
      for (guint64 i = 0; i < length && !in.failed; i++)
        g_array_append_vals (self->addresses, &(guint64){ read_word (&in, word) },
                             i <= SP_MAX_STACK_DEPTH);

      if (in.failed)
        sp_document_builder_set_damage (self->profile->builder,
                                        "it is cut short, before the list of its libraries");
      if (in.failed || count == 0)
        break;
      add_row (self, "cpu", SP_UNIT_SAMPLES, (gint64) MIN (microseconds, G_MAXINT32) * 1000,
               (gint64) MIN (count, G_MAXINT64));
    }

  return (const char *) in.at;
}

/* With a @period, a block of that size had a chance of 1 - 1/e to be sampled. */
static void
add_heap_rows (Reader *self, const char *const names[2], double count, double bytes, double period)
{
  double scale = period > 1 && count > 0 && bytes > 0 ? 1 / (1 - exp (-bytes / count / period)) : 1;

  add_row (self, names[0], SP_UNIT_COUNT, 0, sp_round (floor (count * scale)));
  add_row (self, names[1], SP_UNIT_BYTES, 0, sp_round (floor (bytes * scale)));
}

/* Each line is `BLOCKS: BYTES [ALL BLOCKS: ALL BYTES] @ ADDRESS…`, after one such with the totals.
 */
static const char *
read_heap_stacks (Reader *self, const char *text)
{
  g_autofree char *header = g_strndup (text, strcspn (text, "\n"));
  const char *slash = strrchr (header, '/');
  double period = slash != NULL ? g_ascii_strtod (slash + 1, NULL) : 0;

  /* Go writes twice the period, under a name without a version. */
  if (strstr (header, "heap/") != NULL)
    period /= 2;

  for (text += strlen (header); g_ascii_isdigit (*(text += strspn (text, " \t\r\n"))) &&
                                sp_named_profile_check (self->profile);)
    {
      double numbers[4];

      for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
        {
          numbers[i] = (double) g_ascii_strtoull (text, (char **) &text, 10);
          text += strspn (text, ": []@");
        }

      /* Even the first is a return address. */
      g_array_set_size (self->addresses, 0);
      for (; text[0] == '0' && text[1] == 'x' && g_ascii_isxdigit (text[2]);
           text += strspn (text, " "))
        {
          guint64 address =
              g_ascii_strtoull (text, (char **) &text, 16) - (self->addresses->len == 0);

          g_array_append_vals (self->addresses, &address,
                               self->addresses->len <= SP_MAX_STACK_DEPTH);
        }

      add_heap_rows (self, (const char *[]){ "inuse_objects", "inuse_space" }, numbers[0],
                     numbers[1], period);
      add_heap_rows (self, (const char *[]){ "alloc_objects", "alloc_space" }, numbers[2],
                     numbers[3], period);
      text += strcspn (text, "\n");
    }

  return text;
}

static void
read_mappings (SpProcessModel *model, const char *text)
{
  g_autoptr (GRegex) regex =
      g_regex_new ("^ *([0-9a-f]+)-([0-9a-f]+) ..x. ([0-9a-f]+) \\S+ (\\d+) +(\\S[^\r\n]*)",
                   G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_auto (GStrv) fields = g_match_info_fetch_all (match);

      if (sp_process_get_name (sp_process_model_ensure (model, 0, PID)) == NULL)
        sp_process_model_set_thread (model, 0, PID, PID, basename (fields[5]));
      sp_process_model_map (model, 0, PID, g_ascii_strtoull (fields[1], NULL, 16),
                            g_ascii_strtoull (fields[2], NULL, 16),
                            g_ascii_strtoull (fields[3], NULL, 16),
                            sp_process_model_intern_module (
                                model, fields[5], NULL, g_ascii_strtoull (fields[4], NULL, 10)));
    }
}

static const char *
read_stacks (Reader *self, GByteArray *data)
{
  return *data->data == 'h' ? read_heap_stacks (self, (const char *) data->data)
                            : read_cpu_stacks (self, sp_cursor_make (data->data, data->len));
}

gboolean
sp_looks_like_gperftools (const guint8 *head, gsize size)
{
  return find_word_size (head, size, &(gboolean){ FALSE }) != 0;
}

SpDocument *
sp_import_gperftools (const SpImport *import, GError **error)
{
  g_autoptr (GByteArray) data = sp_input_read_all (import->input, error);
  g_auto (SpNamedProfile) profile = sp_named_profile_make (import, "gperftools");
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autoptr (SpProcessModel) model = sp_process_model_new ();
  g_autoptr (SpSymbolizer) symbolizer = sp_symbolizer_new (import->options, NULL);
  g_autoptr (SpAddressStacks) stacks = NULL;
  Reader self = { &profile, .addresses = addresses };
  gint64 written = sp_input_get_modification_time (import->input);

  if (data == NULL)
    return NULL;

  /* There are no build IDs, so only their dates tell that the files were built again since. */
  read_mappings (model, read_stacks (&self, data));
  sp_symbolizer_set_clock (symbolizer, written, 0, 0);
  sp_symbolizer_start (symbolizer, model);
  self.stacks = stacks = sp_address_stacks_new (profile.builder, symbolizer, model);
  self.process = sp_process_model_ensure (model, 0, PID);
  read_stacks (&self, data);

  if (profile.error == NULL)
    sp_address_stacks_finish (stacks, import->cancellable, import->progress, import->progress_data,
                              &profile.error);
  sp_document_builder_set_timeless (profile.builder, 0);
  return sp_named_profile_finish (&profile, "inuse_space", error);
}
