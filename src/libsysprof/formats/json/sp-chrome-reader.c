/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The Trace Event Format of Chrome, which many other tools write too. Times are in microseconds. */

#include "base/sp-array-private.h"
#include "base/sp-limits.h"
#include "base/sp-order-private.h"
#include "formats/json/sp-v8-profile-private.h"

typedef struct
{
  gint64 time;
  gint64 end; /* G_MAXINT64 while no event has ended it */
  guint32 thread;
  const SpJsonValue *event;
} Slice;

typedef struct
{
  SpNamedProfile *profile;
  GHashTable *names;    /* "PID" or "PID TID" → the name */
  GHashTable *profiles; /* "PID ID" → SpV8Profile */
  GHashTable *open;     /* a thread, or an asynchronous id → a GArray of positions in @slices */
  GHashTable *counters; /* name → id + 1 */
  GArray *edges;        /* Slice: the events that begin or end something, or are samples */
  GArray *slices;
  gint64 end;
} Reader;

static gint64
get_pid (const SpJsonValue *event)
{
  return sp_json_get_integer (event, "pid");
}

/* An id may be a number or any text. */
static char *
make_key (const SpJsonValue *event, const char *field)
{
  const SpJsonValue *id = sp_json_get (event, field);

  return g_strdup_printf ("%" G_GINT64_FORMAT " %s %.0f %s", get_pid (event), field,
                          sp_json_number (id, 0), sp_json_text (id) ?: "");
}

static guint32
get_thread (Reader *self, const SpJsonValue *event)
{
  g_autofree char *process = make_key (event, "pid"), *thread = make_key (event, "tid");

  return sp_named_profile_add_thread (
      self->profile, get_pid (event), g_hash_table_lookup (self->names, process),
      sp_json_get_integer (event, "tid"),
      g_hash_table_lookup (self->names, thread) ?: sp_json_get_text (event, "tid"));
}

static const char *
get_name (const SpJsonValue *event)
{
  return sp_json_get_text (event, "name") ?: "(unnamed)";
}

static char
get_phase (const SpJsonValue *event)
{
  return *(sp_json_get_text (event, "ph") ?: "");
}

static const SpJsonValue *
get_data (const SpJsonValue *event)
{
  return sp_json_get (sp_json_get (event, "args"), "data");
}

static void
append (Reader *self, GArray *array, Slice slice)
{
  if (!sp_array_try_append (array, &slice, sizeof slice))
    sp_named_profile_fail (self->profile, "its events do not fit in memory");
}

static void
add_mark (Reader *self, const SpJsonValue *event, gint64 time, gint64 end)
{
  const SpJsonValue *arguments = sp_json_get (event, "args");

  sp_document_builder_add_mark (self->profile->builder, time, end - time, -1,
                                (int) CLAMP (get_pid (event), -1, G_MAXINT32), sp_json_get_text (event, "cat"),
                                get_name (event),
                                sp_json_get_text (arguments, "message") ?: sp_json_get_text (arguments, "detail") ?: "");
}

static void
add_counters (Reader *self, const SpJsonValue *event, gint64 time)
{
  const SpJsonValue *values = sp_json_get (event, "args");

  for (guint i = 0; values != NULL && values->type == SP_JSON_OBJECT && i + 1 < values->length;
       i += 2)
    {
      char *key = g_strdup_printf ("%" G_GINT64_FORMAT " %s\n%s", get_pid (event), get_name (event),
                                   values->items[i].text);
      guint id = GPOINTER_TO_UINT (g_hash_table_lookup (self->counters, key));

      if (id == 0)
        id = 1 + sp_document_builder_add_counter (self->profile->builder, get_name (event),
                                                  values->items[i].text, "", FALSE);
      g_hash_table_insert (self->counters, key, GUINT_TO_POINTER (id));
      sp_document_builder_add_counter_value (self->profile->builder, id - 1, time,
                                             sp_json_number (&values->items[i + 1], 0));
    }
}

/* The first event is on the thread that is profiled, and the pieces come from another. */
static void
add_profile_piece (Reader *self, const SpJsonValue *event)
{
  const SpJsonValue *data = get_data (event), *part = sp_json_get (data, "cpuProfile");
  g_autofree char *key = make_key (event, get_phase (event) == 'P' ? "id" : "ts");
  SpV8Profile *profile = g_hash_table_lookup (self->profiles, key);

  if (profile == NULL)
    g_hash_table_insert (self->profiles, g_steal_pointer (&key),
                         profile = sp_v8_profile_new (self->profile, get_thread (self, event)));
  sp_v8_profile_add (profile, part, get_phase (event) == 'P' ? data : part);
}

/* An event ends the latest one that is open on its thread, or under its id. */
static void
add_edge (Reader *self, const Slice *edge)
{
  char phase = get_phase (edge->event);
  gboolean is_nested = phase == 'B' || phase == 'E';
  g_autofree char *owner = make_key (edge->event, is_nested ? "tid" : "id");
  char *key = g_strconcat (owner, "\n", is_nested ? "" : get_name (edge->event), NULL);
  GArray *open =
      g_hash_table_lookup (self->open, key) ?: g_array_new (FALSE, FALSE, sizeof (guint));

  if (g_hash_table_contains (self->open, key))
    g_free (key);
  else
    g_hash_table_insert (self->open, key, open);

  if (strchr ("BbS", phase) != NULL)
    {
      g_array_append_val (open, self->slices->len);
      append (self, self->slices,
              (Slice){ edge->time, G_MAXINT64,
                       is_nested ? get_thread (self, edge->event) : SP_NO_ID, edge->event });
    }
  else if (open->len > 0)
    {
      g_array_index (self->slices, Slice, g_array_index (open, guint, open->len - 1)).end =
          edge->time;
      g_array_set_size (open, open->len - 1);
    }
}

static void
add_event (Reader *self, const SpJsonValue *event)
{
  gint64 time = sp_clamp_time (sp_round (sp_json_get_number (event, "ts") * 1e3));
  gint64 end = sp_clamp_time (time + MAX (sp_round (sp_json_get_number (event, "dur") * 1e3), 0));
  char phase = get_phase (event);

  self->end = MAX (self->end, end);
  if (sp_json_get (get_data (event), "cpuProfile") != NULL ||
      (phase == 'P' && get_data (event) != NULL))
    add_profile_piece (self, event);
  else if (phase == 'X')
    append (self, self->slices, (Slice){ time, end, get_thread (self, event), event });
  else if (phase == 'C')
    add_counters (self, event, time);
  else if (phase != 0 && strchr ("BEbeSF", phase) != NULL)
    append (self, self->edges, (Slice){ time, time, 0, event });
  else if (phase != 0 && strchr ("iInR", phase) != NULL && time != 0)
    add_mark (self, event, time, time);
}

static int
compare_slices (gconstpointer a, gconstpointer b)
{
  const Slice *first = a, *second = b;

  return SP_ORDER (first->thread, second->thread) ?: SP_ORDER (first->time, second->time) ?: SP_ORDER (second->end, first->end);
}

/* Every slice is a mark, and those of a thread also nest into stacks. */
static void
write_slices (Reader *self)
{
  g_autoptr (GArray) ends = g_array_new (FALSE, FALSE, sizeof (gint64));
  SpNamedCalls calls = { SP_NO_ID, SP_NO_ID };

  g_array_sort (self->slices, compare_slices);
  for (guint i = 0; i <= self->slices->len && sp_named_profile_check (self->profile); i++)
    {
      Slice slice = i < self->slices->len ? g_array_index (self->slices, Slice, i)
                                          : (Slice){ .thread = SP_NO_ID };
      gint64 *last;

      while ((last = ends->len > 0 ? &g_array_index (ends, gint64, ends->len - 1) : NULL) != NULL &&
             (slice.thread != calls.thread || *last <= slice.time))
        {
          sp_named_calls_leave (&calls, self->profile, *last);
          g_array_set_size (ends, ends->len - 1);
        }

      slice.end = MIN (slice.end, self->end);
      if (slice.event != NULL)
        add_mark (self, slice.event, slice.time, slice.end);
      if ((calls.thread = slice.thread) == SP_NO_ID)
        continue;

      /* One that overlaps its caller's end is cut there. */
      g_array_append_vals (ends, &(gint64){ MIN (slice.end, last != NULL ? *last : G_MAXINT64) },
                           1);
      sp_named_calls_enter (
          &calls, self->profile, slice.time,
          sp_named_profile_add_frame (self->profile, (SpNamedFrame){ get_name (slice.event) }));
    }
}

typedef struct
{
  const SpJsonValue *value;
  guint32 stack; /* SP_NO_ID until it is needed */
} StackFrame;

static StackFrame *
find_stack_frame (GHashTable *frames, const SpJsonValue *id)
{
  g_autofree char *number = g_strdup_printf ("%" G_GINT64_FORMAT, sp_json_integer (id));

  return id != NULL ? g_hash_table_lookup (frames, sp_json_text (id) ?: number) : NULL;
}

/* A cycle of parents ends in a stack that is too deep, and so in an error. */
static guint32
read_stack (Reader *self, GHashTable *frames, const SpJsonValue *id)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();
  StackFrame *frame = find_stack_frame (frames, id);
  guint32 stack;

  for (; frame != NULL && frame->stack == SP_NO_ID && path->len <= SP_MAX_STACK_DEPTH;
       frame = find_stack_frame (frames, sp_json_get (frame->value, "parent")))
    g_ptr_array_add (path, frame);

  for (stack = frame != NULL ? frame->stack : SP_NO_ID; path->len > 0;)
    {
      frame = g_ptr_array_steal_index (path, path->len - 1);
      frame->stack = stack = sp_named_profile_push (
          self->profile, stack,
          sp_named_profile_add_frame (
              self->profile, (SpNamedFrame){ get_name (frame->value),
                                             sp_json_get_text (frame->value, "category") }));
    }

  return stack;
}

/* The samples of a system's profiler stand beside the events, and are named after what they count.
 */
static void
write_samples (Reader *self, const SpJsonValue *root)
{
  const SpJsonValue *table = sp_json_get (root, "stackFrames");
  g_autoptr (GHashTable) frames = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);

  for (guint i = 0; table != NULL && table->type == SP_JSON_OBJECT && i + 1 < table->length; i += 2)
    g_hash_table_insert (
        frames, (gpointer) table->items[i].text,
        g_memdup2 (&(StackFrame){ &table->items[i + 1], SP_NO_ID }, sizeof (StackFrame)));

  SP_JSON_FOREACH (sample, sp_json_get (root, "samples"), self->profile)
    {
      const char *name = sp_json_get_text (sample, "name");

      sp_named_profile_add_row (
          self->profile,
          sp_named_profile_add_metric (self->profile, name != NULL && *name != 0 ? name : "samples",
                                       SP_UNIT_COUNT, 0),
          sp_round (sp_json_get_number (sample, "ts") * 1e3), get_thread (self, sample),
          read_stack (self, frames, sp_json_get (sample, "sf")),
          sp_round (sp_json_number (sp_json_get (sample, "weight"), 1)));
    }
}

static void
write_profile (gpointer key, gpointer profile, gpointer unused)
{
  sp_v8_profile_write (profile);
}

void
sp_read_chrome_trace (SpNamedProfile *profile, const SpJsonValue *root)
{
  const SpJsonValue *events = sp_json_get (root, "traceEvents") ?: root;
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) profiles =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) sp_v8_profile_free);
  g_autoptr (GHashTable) open =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  g_autoptr (GHashTable) counters = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) edges = g_array_new (FALSE, FALSE, sizeof (Slice));
  g_autoptr (GArray) slices = g_array_new (FALSE, FALSE, sizeof (Slice));
  Reader self = { profile, names, profiles, open, counters, edges, slices, -SP_TIME_LIMIT };

  SP_JSON_FOREACH (event, events, profile)
    if (get_phase (event) == 'M' && g_str_has_suffix (get_name (event), "_name"))
      g_hash_table_insert (names, make_key (event, *get_name (event) == 'p' ? "pid" : "tid"),
                           (gpointer) sp_json_get_text (sp_json_get (event, "args"), "name"));

  SP_JSON_FOREACH (event, events, profile)
    add_event (&self, event);

  g_array_sort (edges, compare_slices);
  for (guint i = 0; i < edges->len && sp_named_profile_check (profile); i++)
    add_edge (&self, &g_array_index (edges, Slice, i));

  g_hash_table_foreach (profiles, write_profile, NULL);
  write_slices (&self);
  write_samples (&self, root);
}
