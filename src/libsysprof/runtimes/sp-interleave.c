/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-interleave-private.h"

#include <sysprof-capture.h>

/* The interpreter's frames that one call of its loop runs. */
typedef struct
{
  const SpReading *first;
  guint64 anchor;
  guint place; /* they come before the native frame with this index */
  gboolean replaces;
} Run;

GArray *
sp_native_frames_parse (const SpGuidedStack *stack)
{
  GArray *frames = g_array_sized_new (FALSE, FALSE, sizeof (SpNativeFrame), stack->n_addresses);

  for (guint i = 0; i < stack->n_addresses; i++)
    if (stack->addresses[i] != SP_CAPTURE_CONTEXT_USER && stack->addresses[i] != 0)
      {
        SpNativeFrame frame = { stack->addresses[i], stack->sps[i],
                                i == 0 || stack->addresses[i - 1] == SP_CAPTURE_CONTEXT_USER };

        g_array_append_val (frames, frame);
      }

  return frames;
}

static GArray *
parse_runs (const SpReadings *readings)
{
  GArray *runs = g_array_new (FALSE, FALSE, sizeof (Run));
  const SpReading *first = NULL;

  for (const SpReading *at = NULL; (at = sp_readings_next (readings, at)) != NULL;)
    if (at->kind == SP_READING_FRAME && first == NULL)
      first = at;
    else if (at->kind == SP_READING_LOOP)
      {
        Run run = { g_steal_pointer (&first) ?: at, at->value };

        g_array_append_val (runs, run);
      }

  return runs;
}

/* Each run belongs to the native frame that has its anchor among its variables. */
static void
place_by_anchors (GArray *runs, const SpNativeFrame *frames, guint n_frames)
{
  for (guint i = 0, next = 0; i < runs->len; i++)
    {
      Run *run = &g_array_index (runs, Run, i);

      run->place = next;
      while (run->place + 1 < n_frames &&
             !(frames[run->place].sp != 0 && frames[run->place].sp <= run->anchor &&
               run->anchor < frames[run->place + 1].sp))
        run->place++;

      /* The others are beyond the end of a truncated stack, or belong to another coroutine. */
      if ((run->replaces = run->place + 1 < n_frames))
        next = run->place + 1;
      else
        run->place = next = n_frames;
    }
}

/* Without anchors, the calls of the loop are counted. The innermost one may have no frame yet, or
 * none any more, so the count begins at the root if the stack reaches it.
 */
static void
place_by_count (GArray *runs, const SpNativeFrame *frames, guint n_frames, gboolean whole)
{
  guint n_loops = 0, place = 0, i = 0;

  for (guint j = 0; j < n_frames; j++)
    n_loops += frames[j].role == SP_ROLE_LOOP;

  /* The compiler may have moved a part of the loop to where no symbol names it. */
  for (; whole && n_loops > 0 && runs->len - i > n_loops; i++)
    {
      while (frames[place].role != SP_ROLE_LOOP)
        place++;
      g_array_index (runs, Run, i).place = place;
    }

  for (; i < runs->len; i++)
    {
      Run *run = &g_array_index (runs, Run, i);

      while (place < n_frames &&
             (frames[place].role != SP_ROLE_LOOP || (whole && n_loops-- > runs->len - i)))
        place++;

      run->place = place;
      run->replaces = place < n_frames;
      place += run->replaces;
    }
}

static void
put (SpGuidedStack *result, guint64 address, gboolean exact)
{
  guint n_needed = 1 + (exact && result->n_addresses > 0);

  if (result->max_addresses - result->n_addresses < n_needed)
    {
      result->max_addresses = result->n_addresses;
      result->whole = FALSE;
      return;
    }

  if (n_needed > 1)
    result->addresses[result->n_addresses++] = SP_CAPTURE_CONTEXT_USER;
  result->addresses[result->n_addresses++] = address;
}

static void
put_run (SpGuidedStack *result, const Run *run, const SpReadings *readings, SpFrameTable *table)
{
  for (const SpReading *at = run->first; at->kind == SP_READING_FRAME;
       at = sp_readings_next (readings, at))
    {
      SpInlineFrame frame = { at->data, .file = at->data + strlen (at->data) + 1,
                              .decl_line = at->value >> 32, .line = (guint32) at->value };

      put (result, sp_frame_table_add (table, &frame, 1), FALSE);
    }
}

/* A reader takes the first address of a stack to be exact. */
static void
put_native (SpGuidedStack *result, const SpNativeFrame *frame)
{
  put (result, frame->address - (result->n_addresses == 0 && !frame->exact), frame->exact);
}

static guint
find_outermost (const SpNativeFrame *frames, guint n_frames, SpRole role)
{
  while (n_frames > 0 && frames[n_frames - 1].role != role)
    n_frames--;

  return n_frames - 1;
}

void
sp_interleave (const GArray *array,
               const SpReadings *readings,
               SpFrameTable *table,
               SpGuidedStack *result)
{
  const SpNativeFrame *frames = (gconstpointer) array->data;
  g_autoptr (GArray) runs = parse_runs (table != NULL ? readings : &(SpReadings){ 0 });
  gboolean has_frames = runs->len > 0 && sp_readings_find (readings, SP_READING_FRAME) != NULL;
  guint collector = find_outermost (frames, array->len, SP_ROLE_COLLECTOR);
  guint compiler = find_outermost (frames, array->len, SP_ROLE_COMPILER);
  guint next_run = 0;

  if (runs->len > 0 && g_array_index (runs, Run, 0).anchor != 0)
    place_by_anchors (runs, frames, array->len);
  else
    place_by_count (runs, frames, array->len, result->whole);

  result->n_addresses = 0;
  for (guint i = 0; i <= array->len; i++)
    {
      gboolean is_replaced = FALSE;

      for (; next_run < runs->len && g_array_index (runs, Run, next_run).place == i; next_run++)
        {
          const Run *run = &g_array_index (runs, Run, next_run);

          put_run (result, run, readings, table);
          is_replaced |= run->replaces;
          result->whole &= i < array->len || run->first->kind != SP_READING_FRAME;
        }

      if (i < array->len && !(has_frames && (is_replaced || frames[i].role == SP_ROLE_LOOP ||
                                             frames[i].role == SP_ROLE_PLUMBING)))
        put_native (result, &frames[i]);

      if (i == collector)
        put (result, sp_frame_table_add_name (frames[i].table, "[garbage collection]"), FALSE);
      if (i == compiler)
        put (result, sp_frame_table_add_name (frames[i].table, "[compilation]"), FALSE);
    }

  result->whole &= sp_readings_find (readings, SP_READING_CUT) == NULL;
}
