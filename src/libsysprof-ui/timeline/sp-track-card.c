/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-card-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "timeline/sp-track-private.h"

#define REACH 3 /* pixels from the pointer */
#define MAX_FRAMES 10

static void
add_stack (GString *card, const SpLaneData *data, guint32 stack)
{
  SpDocument *document = data->document;
  guint n_frames = 0, module = SP_NO_ID;
  gboolean is_wait = FALSE;

  for (; stack != SP_NO_ID; stack = sp_document_get_stack_caller (document, stack))
    {
      const SpDocumentFrame *frame =
          sp_document_get_frame (document, sp_document_get_stack_frame (document, stack));
      const SpDocumentFunction *function = sp_document_get_function (document, frame->function);
      GdkRGBA color = sp_palette_kind (function->kind);
      g_autofree char *name = NULL;

      /* Whatever a thread waits for, the kernel's frames are much the same. */
      is_wait |= function->kind == SP_CODE_KIND_WAITING;
      if ((is_wait && function->kind == SP_CODE_KIND_KERNEL) ||
          (frame->inlined && !sp_query_get_inlines (data->query)) || n_frames++ >= MAX_FRAMES)
        continue;

      name = sp_shorten_name (function->name, SP_SHORTENING_PARAMETERS);
      sp_card_add_item (card, &color, name,
                        function->module == module || function->unnamed
                            ? NULL
                            : sp_document_get_module (document, function->module)->name);
      module = function->module;
    }

  if (n_frames > MAX_FRAMES)
    {
      g_autofree char *text =
          g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "and %u more caller",
                                        "and %u more callers", n_frames - MAX_FRAMES),
                           n_frames - MAX_FRAMES);

      sp_card_add_note (card, text);
    }
}

static void
add_gap (GString *card, SpDocument *document, gint64 time, gint64 reach)
{
  for (guint i = 0; i < sp_document_get_n_gaps (document); i++)
    {
      const SpDocumentGap *gap = sp_document_get_gap (document, i);
      GdkRGBA color = sp_palette_warning (1);
      g_autofree char *amount = NULL;

      if (gap->time > time + reach)
        return;
      if ((double) gap->time + gap->duration < time - reach)
        continue;

      amount = sp_ui_format_amount (SP_UNIT_SAMPLES, gap->n_samples);
      if (card->len > 0)
        sp_card_add_gap (card);
      sp_card_add_item (card, &color,
                        gap->throttled ? _("The kernel limited sampling here")
                                       : _("Samples were lost here"), amount);
      return;
    }
}

/* Finds the event of @lanes in this lane that is within @reach of @time. */
static gboolean
find_event (SpLanes *lanes,
            const SpLane *lane,
            SpLaneKind kind,
            gint64 time,
            gint64 reach,
            SpWeightedStack *event)
{
  return lanes != NULL && sp_lanes_find_event (lanes, kind, lane->id, time, event) &&
         time >= event->time - reach &&
         time - event->time - reach <= (sp_lanes_get_metric (lanes)->has_spans ? event->weight : 0);
}

static SpWeightedStack
read_row (const SpDocumentMetric *metric, gsize row)
{
  return (SpWeightedStack){ metric->times[row], metric->weights != NULL ? metric->weights[row] : 1,
                            metric->threads[row], metric->stacks[row] };
}

static void
add_event (GString *card,
           const SpLaneData *data,
           const SpDocumentMetric *metric,
           SpWeightedStack event,
           gint64 pixel)
{
  const SpDocumentThread *thread = sp_document_get_thread (data->document, event.thread);
  g_autofree char *when = sp_ui_format_time (event.time, MIN (pixel, 1000000));
  g_autofree char *amount =
      metric->weights != NULL ? sp_ui_format_amount (metric->unit, event.weight) : NULL;
  /* Translators: a thread id and a time */
  g_autofree char *place =
      thread->tid > 0 ? g_strdup_printf (_("Thread %d at %s"), thread->tid, when)
                      : g_strdup (when);
  g_autofree char *note = g_strjoin (" · ", place, amount, NULL);

  sp_card_add_title (card, NULL, thread->name);
  sp_card_add_note (card, note);
  sp_card_add_gap (card);
  add_stack (card, data, event.stack);
}

static void
describe_row (GString *card,
              const SpLaneData *data,
              const SpLane *lane,
              SpLaneKind kind,
              gint64 time,
              gint64 pixel)
{
  const SpDocumentMetric *metric = sp_lanes_get_metric (data->all);
  gint64 reach = MAX (REACH * pixel, metric->unit == SP_UNIT_SAMPLES ? metric->period / 2 : 0);
  gssize wait = sp_track_find_wait (data->document, lane, time);
  const SpDocumentMetric *waits = sp_document_lookup_metric (data->document, "off-cpu", NULL);
  SpWeightedStack event;
  SpLanes *lanes = find_event (data->passing, lane, kind, time, reach, &event) ? data->passing
                   : find_event (data->all, lane, kind, time, reach, &event)   ? data->all
                                                                               : NULL;

  if (wait >= 0 && (lanes == NULL || sp_lane_data_shows_states (data)))
    add_event (card, data, waits, read_row (waits, wait), pixel);
  else if (lanes != NULL)
    add_event (card, data, sp_lanes_get_metric (lanes), event, pixel);

  if (data->states != NULL)
    sp_track_describe_states (card, data, kind, lane->id, time, time + MAX (pixel, 1));
  if (wait >= 0)
    sp_card_add_note (card, _("Click to see what ended this wait"));
  add_gap (card, data->document, time, REACH * pixel);
}

static void
describe_mark (GString *card, SpDocument *document, const SpDocumentMark *mark, gint64 pixel)
{
  const SpDocumentMarkSeries *series = sp_document_get_mark_series (document, mark->series);
  GdkRGBA color = sp_palette_series (mark->series);
  g_autofree char *duration = sp_ui_format_duration (mark->duration);
  g_autofree char *start = sp_ui_format_time (mark->time, MIN (pixel, 1000000));
  /* Translators: a time */
  g_autofree char *when = g_strdup_printf (_("at %s"), start);

  sp_card_add_title (card, &color, series->name);
  sp_card_add_note (card, series->group);
  sp_card_add_gap (card);
  sp_card_add_item (card, NULL, mark->duration > 0 ? duration : _("An instant"), when);
  if (mark->message[0] != '\0')
    sp_card_add_note (card, mark->message);
}

static void
describe_value (GString *card, SpDocument *document, guint id, gint64 time, gint64 pixel)
{
  const SpDocumentCounter *counter = sp_document_get_counter (document, id);
  g_autofree char *text = NULL, *low_text = NULL, *high_text = NULL;
  double low, high;

  if (!sp_document_get_counter_range (document, id, time, time + pixel, &low, &high))
    return;

  low_text = sp_ui_format_level (counter, low);
  high_text = sp_ui_format_level (counter, high);
  text = g_strjoin (" – ", low_text, low < high ? high_text : NULL, NULL);
  sp_card_add_title (card, NULL, text);
  sp_card_add_item (card, NULL, counter->name, counter->category);
}

char *
sp_track_describe (const SpLaneData *data, const SpLane *lane, gint64 time, gint64 pixel)
{
  GString *card = g_string_new (NULL);
  const SpDocumentMark *mark;
  SpLaneKind kind;

  if (sp_lane_has_rows (lane, &kind))
    describe_row (card, data, lane, kind, time, pixel);
  else if (sp_lane_has_values (lane))
    describe_value (card, data->document, lane->id, time, pixel);
  else if (sp_lane_has_marks (lane) &&
           (mark = sp_track_find_mark (data->document, lane, time, REACH * pixel)) != NULL)
    describe_mark (card, data->document, mark, pixel);

  return g_string_free (card, card->len == 0);
}

char *
sp_track_describe_lane (const SpLaneData *data, const SpLane *lane)
{
  SpLanes *whole = sp_lane_data_get_whole (data);
  const SpDocumentMetric *metric = sp_lanes_get_metric (whole);
  g_autofree char *detail = NULL;
  g_autofree char *name = sp_lane_format (lane, data->document, &detail);
  g_autofree char *title = g_strjoin (" · ", name, detail, NULL);
  const char *note = NULL;
  GString *card;
  SpLaneKind kind;

  if (lane->type == SP_LANE_MORE)
    return NULL;

  card = g_string_new (NULL);
  sp_card_add_title (card, NULL, title);

  if (lane->type == SP_LANE_PROCESS)
    note = sp_document_get_process (data->document, lane->id)->command_line;
  else if (sp_lane_has_values (lane))
    note = sp_document_get_counter (data->document, lane->id)->description;
  else if (sp_lane_has_marks (lane))
    note = _("Click to keep only the time during these marks");
  if (note != NULL && note[0] != '\0')
    sp_card_add_note (card, note);

  if (sp_lane_has_rows (lane, &kind))
    {
      gint64 total = sp_lanes_get_total (whole, kind, lane->id);
      g_autofree char *amount = sp_ui_format_amount (metric->unit, total);
      g_autofree char *percent = sp_ui_format_percent ((double) total / MAX (metric->total, 1));

      sp_card_add_gap (card);
      sp_card_add_item (card, NULL, percent, amount);
      if (data->states != NULL)
        sp_track_describe_states (card, data, kind, lane->id, 0,
                                  sp_document_get_duration (data->document));
    }

  return g_string_free (card, FALSE);
}
