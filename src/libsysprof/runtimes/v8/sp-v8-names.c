/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-cursor-private.h"
#include "runtimes/v8/sp-v8-private.h"

#define SCRIPT_SOURCE 8
#define SCRIPT_NAME 16
#define SCRIPT_LINE_OFFSET 24
#define SCRIPT_ID 64
#define SCRIPT_FUNCTIONS 88

#define SCOPE_FIRST_FIELD 8
#define SCOPE_N_LOCALS 2
#define SCOPE_POSITION 3 /* if the variables begin after it */
#define MAX_INLINED_LOCAL_NAMES 75

#define MAX_SOURCE_LENGTH (16 * 1024 * 1024)
#define MAX_POSITIONS_SIZE (1024 * 1024)
#define MAX_SCRIPTS 4096
/* The collector can move a script's strings just while they are read. */
#define MAX_TRIES 4
#define MAX_SEARCHED_SCRIPTS 8
#define MAX_SEARCHED_FUNCTIONS 4000
#define MAX_INLINE_DEPTH 64

typedef struct
{
  guint64 address;
  gint32 id;
  gint64 used_at;
  guint n_tries;
  char *file;
  gint32 first_line;
  GArray *line_starts; /* guint32, for each line but the first; NULL if the source is not known */
} Script;

static void
script_free (Script *script)
{
  g_free (script->file);
  g_clear_pointer (&script->line_starts, g_array_unref);
  g_free (script);
}

GHashTable *
sp_v8_scripts_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) script_free);
}

static GArray *
find_line_starts (const SpV8Heap *self, guint64 source)
{
  g_autoptr (GArray) units = sp_v8_read_string (self, source, MAX_SOURCE_LENGTH);
  GArray *starts = units != NULL ? g_array_new (FALSE, FALSE, sizeof (guint32)) : NULL;

  for (guint32 i = 1; units != NULL && i <= units->len; i++)
    if (g_array_index (units, gunichar2, i - 1) == '\n')
      g_array_append_val (starts, i);

  return starts;
}

/* An ES module is known by its URL. */
static char *
read_file_name (const SpV8Heap *self, guint64 script)
{
  g_autofree char *name = sp_v8_dup_string (self, sp_v8_get_field (self, script, SCRIPT_NAME));

  return g_filename_from_uri (name ?: "", NULL, NULL) ?: g_steal_pointer (&name);
}

static const Script *
find_script (const SpV8Heap *self, guint64 shared)
{
  guint64 address = sp_v8_get_field (self, shared, self->layout.shared_script);
  gint32 id = sp_v8_get_integer (self, address, SCRIPT_ID);
  Script *script = g_hash_table_lookup (self->scripts, GSIZE_TO_POINTER (address));

  if (sp_v8_get_type (self, address) != self->layout.script_type)
    return NULL;

  if (script == NULL || script->id != id ||
      (script->line_starts == NULL && script->n_tries < MAX_TRIES))
    {
      guint n_tries = script != NULL && script->id == id ? script->n_tries + 1 : 1;

      sp_target_memory_refresh (self->memory);
      if (g_hash_table_size (self->scripts) >= MAX_SCRIPTS)
        g_hash_table_remove_all (self->scripts);

      script = g_new (Script, 1);
      *script = (Script){ address,
                          id,
                          0,
                          n_tries,
                          read_file_name (self, address),
                          1 + (sp_v8_get_integer (self, address, SCRIPT_LINE_OFFSET) % (1 << 30)),
                          find_line_starts (self, sp_v8_get_field (self, address, SCRIPT_SOURCE)) };
      g_hash_table_insert (self->scripts, GSIZE_TO_POINTER (address), script);
    }

  script->used_at = g_get_monotonic_time ();
  return script;
}

static guint32
find_line (const Script *script, gint64 position)
{
  guint low = 0, high;

  if (script == NULL || script->line_starts == NULL || position < 0)
    return 0;

  for (high = script->line_starts->len; low < high;)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (script->line_starts, guint32, middle) <= position)
        low = middle + 1;
      else
        high = middle;
    }

  return MAX (script->first_line + (gint32) low, 0);
}

/* A compiled function has its name and its place in a ScopeInfo. There the names and the kinds of
 * its variables come first, then its own name and that name's slot, and then the name that V8 has
 * inferred for it. Its place follows that, or in later versions comes before all of them.
 */
static char *
read_name (const SpV8Heap *self, guint64 scope, gint64 *position)
{
  guint64 n_locals =
      (guint32) sp_v8_get_integer (self, scope, SCOPE_FIRST_FIELD + 8 * SCOPE_N_LOCALS);
  guint64 name = SCOPE_FIRST_FIELD + 8 * (self->layout.scope_first_variable + n_locals +
                                          (n_locals < MAX_INLINED_LOCAL_NAMES ? n_locals : 1));
  guint64 inferred = sp_v8_get_field (self, scope, name + 16);

  *position = sp_v8_get_integer (self, scope,
                                 self->layout.scope_first_variable > SCOPE_POSITION
                                     ? SCOPE_FIRST_FIELD + 8 * SCOPE_POSITION
                                     : name + (inferred & 1 ? 24 : 16));

  return sp_v8_dup_string (self, sp_v8_get_field (self, scope, name))
             ?: sp_v8_dup_string (self, inferred);
}

/* A negative @position stands for the function's start. */
static gboolean
add_function (const SpV8Heap *self, GArray *frames, guint64 shared, gint64 position)
{
  guint64 scope = sp_v8_get_field (self, shared, self->layout.shared_name);
  SpInlineFrame frame = { 0 };
  const Script *script;
  gint64 start = -1;

  if (sp_v8_get_type (self, shared) != self->layout.shared_type)
    return FALSE;

  do
    script = find_script (self, shared);
  while (script != NULL && script->line_starts == NULL && script->n_tries < MAX_TRIES);

  frame.function = sp_v8_get_type (self, scope) == self->layout.scope_type
                       ? read_name (self, scope, &start)
                       : sp_v8_dup_string (self, scope);
  frame.file = script != NULL ? g_strdup (script->file) : NULL;
  frame.decl_line = find_line (script, start);
  frame.line = position >= 0 ? find_line (script, position) : frame.decl_line;

  /* Its line tells it from the others of its file. */
  if (frame.function == NULL)
    frame.function =
        start == 0 ? g_strdup ("<module>") : g_strdup_printf ("<anonymous:%u>", frame.decl_line);

  g_array_append_val (frames, frame);
  return TRUE;
}

guint64
sp_v8_name_function (const SpV8Heap *self, SpFrameTable *table, guint64 shared)
{
  g_autoptr (GArray) frames = sp_frame_chain_new ();

  return add_function (self, frames, shared, -1)
             ? sp_frame_table_add (table, (gconstpointer) frames->data, frames->len)
             : 0;
}

static int
compare_uses (gconstpointer a, gconstpointer b)
{
  const Script *left = a, *right = b;

  return (left->used_at < right->used_at) - (left->used_at > right->used_at);
}

guint64
sp_v8_search_function (const SpV8Heap *self, guint64 bytecodes)
{
  g_autoptr (GList) scripts = g_list_sort (g_hash_table_get_values (self->scripts), compare_uses);
  guint n_scripts = 0, n_functions = 0;

  for (const GList *item = scripts; item != NULL && n_scripts++ < MAX_SEARCHED_SCRIPTS;
       item = item->next)
    {
      guint64 list = sp_v8_get_field (self, ((Script *) item->data)->address, SCRIPT_FUNCTIONS);

      for (guint i = sp_v8_get_length (self, list); i > 0 && n_functions++ < MAX_SEARCHED_FUNCTIONS;
           i--)
        {
          guint64 shared = sp_v8_get_item (self, list, i - 1);

          if (sp_v8_get_type (self, shared) == self->layout.shared_type &&
              sp_v8_get_bytecodes (self, shared) == bytecodes)
            return shared;
        }
    }

  return 0;
}

/* A table of positions has pairs: how far the code's offset moves on, above some flags, and how far
 * the position does. Returns the position of the last entry up to @offset, or 0.
 */
static guint64
find_position (const SpV8Heap *self, guint64 positions, guint64 offset)
{
  guint size = sp_v8_get_length (self, positions), n_flags = self->layout.version >= 14 ? 2 : 1;
  g_autofree char *bytes =
      sp_target_memory_dup (self->memory, positions - 1 + SP_V8_ITEMS, size, MAX_POSITIONS_SIZE);
  SpCursor cursor = sp_cursor_make (bytes, bytes != NULL ? size : 0);
  guint64 position = 0, at = 0;

  while (sp_cursor_left (&cursor) > 0 && (at += sp_cursor_varint (&cursor) >> n_flags) <= offset)
    {
      guint64 change = sp_cursor_varint (&cursor);

      position += (change >> 1) ^ -(change & 1);
    }

  return position;
}

/* Above a flag, a position has its offset in the script and its inlining. Both count from 1. */
#define POSITION_OFFSET(position) ((gint64) ((position) >> 1 & 0x3fffffff) - 1)
#define POSITION_INLINING(position) ((gint64) ((position) >> 31 & 0xffff) - 1)

guint64
sp_v8_name_optimized (const SpV8Heap *self,
                      SpFrameTable *table,
                      const SpV8Code *code,
                      guint64 offset)
{
  const SpV8Layout *layout = &self->layout;
  guint64 outermost = sp_v8_get_item (self, code->data, layout->deopt_shared);
  guint64 inlinings = sp_v8_get_item (self, code->data, layout->deopt_inlinings);
  guint64 literals = sp_v8_get_item (self, code->data, layout->deopt_literals);
  g_autoptr (GArray) frames = sp_frame_chain_new ();
  guint64 position;

  if (sp_v8_get_length (self, code->data) <= layout->deopt_inlinings)
    return 0;

  /* Later versions wrap it. */
  if (sp_v8_get_type (self, outermost) != layout->shared_type)
    outermost = sp_v8_get_field (self, outermost, 8);

  /* An inlining is the position of its call, and the index of the function among the literals. */
  for (position = find_position (self, code->positions, offset); POSITION_INLINING (position) >= 0;
       position = sp_v8_get_item (self, inlinings, 2 * POSITION_INLINING (position)))
    {
      gint32 index =
          (gint32) sp_v8_get_item (self, inlinings, 2 * POSITION_INLINING (position) + 1);

      if (frames->len == MAX_INLINE_DEPTH ||
          !add_function (self, frames,
                         index >= 0 ? sp_v8_get_item (self, literals, index) : outermost,
                         POSITION_OFFSET (position)))
        return 0;
    }

  return add_function (self, frames, outermost, POSITION_OFFSET (position))
             ? sp_frame_table_add (table, (gconstpointer) frames->data, frames->len)
             : 0;
}
