/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The events of the Java Flight Recorder, and of async-profiler, as metrics and marks. */

#include "base/sp-limits.h"
#include "formats/jfr/sp-jfr-chunk-private.h"
#include "formats/named/sp-named-profile-private.h"

static const struct
{
  const char *event;
  const char *metric;
  SpUnit unit;
  const char *weight; /* the field, or NULL for 1 */
} kinds[] = {
  { "jdk.ExecutionSample", "cpu", SP_UNIT_SAMPLES },
  { "jdk.CPUTimeSample", "cpu-time", SP_UNIT_SAMPLES },
  { "jdk.NativeMethodSample", "native", SP_UNIT_SAMPLES },
  { "profiler.WallClockSample", "wall-clock", SP_UNIT_SAMPLES, "samples" },
  { "jdk.ObjectAllocationSample", "alloc_space", SP_UNIT_BYTES, "weight" },
  { "jdk.ObjectAllocationInNewTLAB", "alloc_in_new_tlab", SP_UNIT_BYTES, "tlabSize" },
  { "jdk.ObjectAllocationOutsideTLAB", "alloc_outside_tlab", SP_UNIT_BYTES, "allocationSize" },
  { "jdk.JavaMonitorEnter", "monitors", SP_UNIT_NANOSECONDS, "duration" },
  { "jdk.ThreadPark", "parked", SP_UNIT_NANOSECONDS, "duration" },
};

/* The maps are by a value's offset in the chunk. */
typedef struct
{
  SpNamedProfile *profile;
  SpJfrChunk *chunk;
  SpIdMap stacks;
  SpIdMap threads;
  SpIdMap frames; /* with the line, and whether it is inlined */
} Reader;

static guint32
add_frame (Reader *self, SpJfrValue method, guint32 line, const char *type)
{
  SpJfrValue class = sp_jfr_get (self->chunk, method, "type");
  g_autofree char *owner = sp_jfr_get_text (self->chunk, class, "name");
  g_autofree char *name = sp_jfr_get_text (self->chunk, method, "name");
  g_autofree char *file = NULL, *full = NULL;

  /* async-profiler has native frames too, with the library in place of the class. */
  if (owner == NULL || g_str_equal (type, "C++") || g_str_equal (type, "Kernel") ||
      g_regex_match_simple ("\\.(so|dylib|dll)\\b", owner, G_REGEX_RAW, 0))
    return sp_named_profile_add_frame (
        self->profile, (SpNamedFrame){ name, g_str_equal (type, "Kernel") ? "[kernel]" : owner });

  /* The file is not recorded. It is nearly always named after the outermost class. */
  file = g_strdup_printf ("%.*s.java", (int) strcspn (owner, "$"), owner);
  full = g_strconcat (g_strdelimit (owner, "/", '.'), ".", name, NULL);
  return sp_named_profile_add_frame (
      self->profile, (SpNamedFrame){ full, "[java]", SP_CODE_KIND_JIT, file, .line = line,
                                     .inlined = g_str_equal (type, "Inlined") });
}

static guint32
get_frame (Reader *self, SpJfrValue frame)
{
  SpJfrValue method = sp_jfr_get (self->chunk, frame, "method");
  g_autofree char *type = sp_jfr_get_text (self->chunk, frame, "type");
  gint64 number = sp_jfr_get_integer (self->chunk, frame, "lineNumber");
  guint32 line = number > 0 && number <= G_MAXINT32 ? (guint32) number : 0;
  guint64 key = (guint64) (method.at != NULL ? method.at - self->chunk->start : 0) << 32 |
                (guint64) line << 1 | (g_strcmp0 (type, "Inlined") == 0);
  guint32 id = sp_id_map_lookup (&self->frames, key);

  if (id == SP_ID_NONE)
    sp_id_map_insert (&self->frames, key, id = add_frame (self, method, line, type ?: ""));
  return id;
}

static guint32
get_stack (Reader *self, SpJfrValue trace)
{
  guint64 key = trace.at != NULL ? trace.at - self->chunk->start : 0;
  guint32 stack = sp_id_map_lookup (&self->stacks, key);
  g_autoptr (GArray) frames = NULL;

  if (stack != SP_ID_NONE)
    return stack;

  sp_jfr_list (self->chunk, trace, "frames",
               frames = g_array_new (FALSE, FALSE, sizeof (SpJfrValue)), SP_MAX_STACK_DEPTH + 1);
  if (frames->len == 0 || sp_jfr_get_integer (self->chunk, trace, "truncated"))
    stack = sp_named_profile_push (self->profile, SP_NO_ID,
                                   frames->len > 0 ? SP_FRAME_TRUNCATED : SP_FRAME_NO_STACK);
  for (guint i = frames->len; i-- > 0;)
    stack = sp_named_profile_push (self->profile, stack,
                                   get_frame (self, g_array_index (frames, SpJfrValue, i)));

  sp_id_map_insert (&self->stacks, key, stack);
  return stack;
}

static guint32
get_thread (Reader *self, SpJfrValue event)
{
  SpJfrValue thread = sp_jfr_get (self->chunk, event, "sampledThread");
  g_autofree char *name = NULL;
  guint64 key;
  guint32 id;

  if (thread.type == NULL)
    thread = sp_jfr_get (self->chunk, event, "eventThread");

  key = thread.at != NULL ? thread.at - self->chunk->start : 0;
  if ((id = sp_id_map_lookup (&self->threads, key)) != SP_ID_NONE)
    return id;

  name = sp_jfr_get_text (self->chunk, thread, "javaName")
             ?: sp_jfr_get_text (self->chunk, thread, "osName");
  id = sp_named_profile_add_thread (self->profile, 0, "java",
                                    sp_jfr_get_integer (self->chunk, thread, "osThreadId"), name);
  sp_id_map_insert (&self->threads, key, id);
  return id;
}

static gint64
to_nanoseconds (Reader *self, guint64 ticks)
{
  return sp_round ((double) (gint64) ticks * self->chunk->nanoseconds_per_tick);
}

/* @start is that of the chunk. */
static void
add_event (Reader *self, SpJfrValue event, gint64 start)
{
  const char *type = sp_jfr_get_type_name (event);
  guint kind = 0;
  gint64 time, weight;

  while (kind < G_N_ELEMENTS (kinds) && !g_str_equal (kinds[kind].event, type))
    kind++;
  if (kind == G_N_ELEMENTS (kinds) && !g_str_equal (type, "jdk.GarbageCollection"))
    return;

  time =
      start + to_nanoseconds (self, (guint64) sp_jfr_get_integer (self->chunk, event, "startTime") -
                                        self->chunk->start_ticks);
  if (kind == G_N_ELEMENTS (kinds))
    {
      g_autofree char *name = sp_jfr_get_text (self->chunk, event, "name");
      g_autofree char *cause = sp_jfr_get_text (self->chunk, event, "cause");

      sp_document_builder_add_mark (
          self->profile->builder, time,
          to_nanoseconds (self, sp_jfr_get_integer (self->chunk, event, "duration")), -1, -1,
          "Garbage collection", name, cause ?: "");
      return;
    }

  weight =
      kinds[kind].weight != NULL ? sp_jfr_get_integer (self->chunk, event, kinds[kind].weight) : 1;
  if (weight > 0)
    sp_named_profile_add_row (
        self->profile,
        sp_named_profile_add_metric (self->profile, kinds[kind].metric, kinds[kind].unit, 0), time,
        get_thread (self, event), get_stack (self, sp_jfr_get (self->chunk, event, "stackTrace")),
        kinds[kind].unit == SP_UNIT_NANOSECONDS ? to_nanoseconds (self, weight) : weight);
}

/* Returns what is wrong with the chunk, or NULL. @origin is the time of the first, or -1. */
static const char *
read_chunk (SpNamedProfile *profile, SpCursor *file, gint64 *origin)
{
  g_auto (SpJfrChunk) chunk;
  const char *problem = sp_jfr_chunk_init (&chunk, file);
  Reader self = { profile, &chunk };
  SpJfrValue event;

  if (problem != NULL)
    return problem;

  if (*origin < 0)
    {
      g_autoptr (GDateTime) date =
          g_date_time_new_from_unix_utc ((*origin = MAX (chunk.start_nanoseconds, 0)) / 1000000000);

      sp_document_builder_set_date (profile->builder, date);
    }

  while (sp_named_profile_check (profile) && sp_jfr_chunk_next_event (&chunk, &event))
    add_event (&self, event, sp_clamp_time (MAX (chunk.start_nanoseconds, 0) - *origin));

  sp_id_map_clear (&self.stacks);
  sp_id_map_clear (&self.threads);
  sp_id_map_clear (&self.frames);
  return chunk.failed ? "an event is malformed" : NULL;
}

gboolean
sp_looks_like_jfr (const guint8 *head, gsize size)
{
  return size >= sizeof "FLR" && memcmp (head, "FLR", sizeof "FLR") == 0;
}

SpDocument *
sp_import_jfr (const SpImport *import, GError **error)
{
  g_autoptr (GByteArray) data = sp_input_read_all (import->input, error);
  g_auto (SpNamedProfile) profile = sp_named_profile_make (import, "jfr");
  const char *problem = NULL;
  gint64 origin = -1;

  if (data == NULL)
    return NULL;

  for (SpCursor file = sp_cursor_make (data->data, data->len);
       problem == NULL && sp_cursor_left (&file) > 0 && sp_named_profile_check (&profile);)
    problem = read_chunk (&profile, &file, &origin);

  if (problem != NULL && origin < 0)
    sp_named_profile_fail (&profile, "%s", problem);
  else if (problem != NULL)
    sp_document_builder_set_damage (profile.builder, "%s. What came before it is shown.", problem);

  sp_document_builder_add_metadata (profile.builder, "event", "jdk.ExecutionSample");
  return sp_named_profile_finish (&profile, "cpu", error);
}
