/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The CPU and heap profiles of V8, as Chrome and Node.js write them. Times are in microseconds. */

#include "formats/json/sp-v8-profile-private.h"

#include "base/sp-array-private.h"
#include "base/sp-limits.h"
#include "base/sp-order-private.h"

typedef struct
{
  const SpJsonValue *json;
  guint32 parent; /* a position, or SP_NO_ID */
  guint32 stack;
  gboolean has_stack;
  /* Its samples are dealt out to the lines at which it had ticks. */
  guint next_line;
  gint64 ticks_left;
  guint32 line_stack;
} Node;

typedef struct
{
  gint64 time;
  gint64 node;
} Sample;

SpV8Profile *
sp_v8_profile_new (SpNamedProfile *profile, guint32 thread)
{
  SpV8Profile *self = g_new (SpV8Profile, 1);

  *self = (SpV8Profile){ profile, thread, .nodes = g_array_new (FALSE, FALSE, sizeof (Node)),
                         .samples = g_array_new (FALSE, FALSE, sizeof (Sample)) };
  return self;
}

void
sp_v8_profile_free (SpV8Profile *self)
{
  g_array_unref (self->nodes);
  sp_id_map_clear (&self->positions);
  g_array_unref (self->samples);
  g_free (self);
}

static void
append (SpV8Profile *self, GArray *array, gconstpointer item)
{
  if (!sp_array_try_append (array, item, g_array_get_element_size (array)))
    sp_named_profile_fail (self->profile, "its samples do not fit in memory");
}

static Node *
node_at (SpV8Profile *self, guint32 position)
{
  return position < self->nodes->len ? &g_array_index (self->nodes, Node, position) : NULL;
}

static guint32
find_node (SpV8Profile *self, gint64 id)
{
  return sp_id_map_lookup (&self->positions, (guint64) id);
}

static void
add_node (SpV8Profile *self, const SpJsonValue *json, guint32 parent)
{
  gint64 id = sp_json_get_integer (json, "id");

  if (id >= 0 && find_node (self, id) == SP_ID_NONE)
    sp_id_map_insert (&self->positions, id, self->nodes->len);
  append (self, self->nodes, &(Node){ json, parent });
}

/* For the layout in which a node holds its children. */
static void
add_tree (SpV8Profile *self, const SpJsonValue *head)
{
  add_node (self, head, SP_NO_ID);
  for (guint i = 0; i < self->nodes->len; i++)
    SP_JSON_FOREACH (child, sp_json_get (node_at (self, i)->json, "children"), self->profile)
      add_node (self, child, i);
}

void
sp_v8_profile_add (SpV8Profile *self, const SpJsonValue *part, const SpJsonValue *timing)
{
  const SpJsonValue *deltas = sp_json_get (timing, "timeDeltas");
  const SpJsonValue *stamps = sp_json_get (timing, "timestamps");
  guint n = 0;

  /* The layout with timestamps has these two in seconds. */
  if (sp_json_get (timing, "startTime") != NULL)
    self->time = sp_round (sp_json_get_number (timing, "startTime") * (stamps != NULL ? 1e9 : 1e3));
  if (sp_json_get (timing, "endTime") != NULL)
    self->end = sp_round (sp_json_get_number (timing, "endTime") * (stamps != NULL ? 1e9 : 1e3));

  if (sp_json_get (part, "head") != NULL && self->nodes->len == 0)
    add_tree (self, sp_json_get (part, "head"));
  SP_JSON_FOREACH (node, sp_json_get (part, "nodes"), self->profile)
    add_node (self, node, SP_NO_ID);

  SP_JSON_FOREACH (sample, sp_json_get (part, "samples"), self->profile)
    {
      gint64 time = sp_round (sp_json_number (sp_json_at (stamps ?: deltas, n++), 0) * 1e3);

      self->time = sp_clamp_time (stamps != NULL ? time : self->time + time);
      append (self, self->samples, &(Sample){ self->time, sp_json_integer (sample) });
    }
}

static void
link_nodes (SpV8Profile *self)
{
  for (guint i = 0; i < self->nodes->len; i++)
    {
      Node *node = node_at (self, i), *child;

      if (sp_json_get (node->json, "parent") != NULL)
        node->parent = find_node (self, sp_json_get_integer (node->json, "parent"));
      SP_JSON_FOREACH (id, sp_json_get (node->json, "children"), self->profile)
        if ((child = node_at (self, find_node (self, sp_json_integer (id)))) != NULL)
          child->parent = i;
    }
}

static const char *
get_name (const Node *node)
{
  return sp_json_get_text (sp_json_get (node->json, "callFrame") ?: node->json, "functionName")
             ?: "";
}

static guint32
push_node (SpV8Profile *self, const Node *node, gint64 line)
{
  const SpJsonValue *frame = sp_json_get (node->json, "callFrame");
  const char *url = sp_json_get_text (frame ?: node->json, "url") ?: "";
  g_autofree char *path = g_filename_from_uri (url, NULL, NULL);
  guint32 caller = node->parent != SP_NO_ID ? node_at (self, node->parent)->stack : SP_NO_ID;

  if (caller == SP_NO_ID && g_str_equal (get_name (node), "(root)"))
    return SP_NO_ID;

  return sp_named_profile_push (
      self->profile, caller,
      sp_named_profile_add_frame (
          self->profile,
          (SpNamedFrame){ get_name (node), "[javascript]", SP_CODE_KIND_JIT, path ?: url,
                          sp_json_get_integer (frame ?: node->json, "lineNumber") + (frame != NULL),
                          line }));
}

static guint32
get_stack (SpV8Profile *self, guint32 position)
{
  guint32 path[SP_MAX_STACK_DEPTH + 1];
  guint n = 0;

  for (guint32 at = position; at != SP_NO_ID && !node_at (self, at)->has_stack;
       at = node_at (self, at)->parent)
    {
      if (!sp_document_builder_check_depth (self->profile->builder, n))
        return SP_NO_ID;
      path[n++] = at;
    }

  while (n-- > 0)
    {
      node_at (self, path[n])->stack = push_node (self, node_at (self, path[n]), 0);
      node_at (self, path[n])->has_stack = TRUE;
    }

  return node_at (self, position)->stack;
}

static guint32
take_tick (SpV8Profile *self, guint32 position)
{
  guint32 stack = get_stack (self, position);
  Node *node = node_at (self, position);
  const SpJsonValue *tick;

  if (node->has_stack && node->ticks_left <= 0 &&
      (tick = sp_json_at (sp_json_get (node->json, "positionTicks"), node->next_line++)) != NULL)
    {
      node->ticks_left = sp_json_get_integer (tick, "ticks");
      node->line_stack = push_node (self, node, sp_json_get_integer (tick, "line"));
    }

  return node->ticks_left-- > 0 ? node->line_stack : stack;
}

static int
compare_samples (gconstpointer a, gconstpointer b)
{
  const Sample *first = a, *second = b;

  return SP_ORDER (first->time, second->time);
}

/* A sample lasts until the next one, as in Chrome's own tools. */
void
sp_v8_profile_write (SpV8Profile *self)
{
  SpNamedProfile *profile = self->profile;
  const Sample *samples = (const Sample *) self->samples->data;
  guint n = self->samples->len;

  link_nodes (self);
  g_array_sort (self->samples, compare_samples);

  for (guint i = 0; i < n && sp_named_profile_check (profile); i++)
    {
      guint32 position = find_node (self, samples[i].node);
      Node *node = node_at (self, position);
      guint32 stack = node != NULL ? take_tick (self, position) : SP_NO_ID;
      gint64 length = i + 1 < n       ? samples[i + 1].time - samples[i].time
                      : self->end > 0 ? MAX (sp_clamp_time (self->end) - samples[i].time, 0)
                                      : (samples[i].time - samples[0].time) / MAX (i, 1);
      const char *metric = node != NULL && g_str_equal (get_name (node), "(idle)") ? "idle" : "cpu";

      sp_named_profile_add_row (
          profile, sp_named_profile_add_metric (profile, metric, SP_UNIT_NANOSECONDS, 1),
          samples[i].time, self->thread, stack, length);
    }
}

void
sp_read_cpuprofile (SpNamedProfile *profile, const SpJsonValue *root)
{
  g_autoptr (SpV8Profile) self =
      sp_v8_profile_new (profile, sp_named_profile_add_thread (profile, 0, "v8", 0, NULL));

  sp_v8_profile_add (self, root, root);
  sp_v8_profile_write (self);
}

void
sp_read_heapprofile (SpNamedProfile *profile, const SpJsonValue *root)
{
  g_autoptr (SpV8Profile) self =
      sp_v8_profile_new (profile, sp_named_profile_add_thread (profile, 0, "v8", 0, NULL));
  guint32 metric = sp_named_profile_add_metric (profile, "heap", SP_UNIT_BYTES, 0);

  if (sp_json_get (sp_json_get (root, "head"), "selfSize") == NULL)
    sp_named_profile_fail (profile, "it is a profile of V8 with neither times nor sizes");

  add_tree (self, sp_json_get (root, "head"));
  for (guint i = 0; i < self->nodes->len && sp_named_profile_check (profile); i++)
    sp_named_profile_add_row (profile, metric, 0, self->thread, get_stack (self, i),
                              sp_round (sp_json_get_number (node_at (self, i)->json, "selfSize")));
  sp_document_builder_set_timeless (profile->builder, 0);
}
