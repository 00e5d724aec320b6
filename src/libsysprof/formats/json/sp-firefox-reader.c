/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The Firefox Profiler's processed format, whose tables are lists of columns, and the raw format of
 * Gecko, whose tables are a schema and lists of rows. Times are in milliseconds.
 */

#include "formats/json/sp-json-tree-private.h"

/* Each version from 48 on moves more tables from the threads into `shared`. */
typedef struct
{
  SpNamedProfile *profile;
  const SpJsonValue *root;
  const SpJsonValue *process; /* the root, or one of Gecko's child processes */
  const SpJsonValue *thread;
  const SpJsonValue *strings;
  const SpJsonValue *stack_table; /* the one that @stacks are of */
  GArray *stacks;
  gint64 shift; /* from the process's times to the root's */
} Reader;

static const SpJsonValue *
find_table (Reader *self, const char *name)
{
  return sp_json_get (self->thread, name) ?: sp_json_get (sp_json_get (self->root, "shared"), name);
}

static const SpJsonValue *
get_cell (const SpJsonValue *table, const char *column, gint64 row)
{
  const SpJsonValue *schema = sp_json_get (table, "schema");
  const SpJsonValue *cell = schema != NULL
                                ? sp_json_at (sp_json_at (sp_json_get (table, "data"), row),
                                              sp_json_get_integer (schema, column))
                                : sp_json_at (sp_json_get (table, column), row);

  return cell != NULL && cell->type != SP_JSON_NULL ? cell : NULL;
}

static gint64
get_integer (const SpJsonValue *table, const char *column, gint64 row)
{
  return sp_json_integer (get_cell (table, column, row));
}

static const char *
get_string (Reader *self, const SpJsonValue *table, const char *column, gint64 row)
{
  return sp_json_text (sp_json_at (self->strings, get_integer (table, column, row)));
}

static guint
count_rows (const SpJsonValue *table, const char *column)
{
  return sp_json_length (
      sp_json_get (table, sp_json_get (table, "schema") != NULL ? "data" : column));
}

static gint64
get_time (Reader *self, double milliseconds)
{
  return self->shift + sp_round (milliseconds * 1e6);
}

/* Gecko writes `name (in library) + offset`, `name (url:line:column)`, or only a name. */
static guint32
read_gecko_frame (Reader *self, const SpJsonValue *frames, gint64 row)
{
  g_autofree char *text = g_strdup (get_string (self, frames, "location", row) ?: "");
  SpNamedFrame frame = { text, .line = get_integer (frames, "line", row) };
  char *rest = g_strrstr (text, " ("), *close = rest != NULL ? strrchr (rest, ')') : NULL;

  if (close != NULL && g_str_has_prefix (rest, " (in "))
    {
      frame.module = rest + strlen (" (in ");
      *rest = *close = 0;
    }
  else if (close != NULL && strchr (rest, ':') != NULL && g_ascii_isdigit (close[-1]))
    {
      *rest = *close = 0;
      for (char *colon; (colon = strrchr (rest + 2, ':')) != NULL &&
                        colon[1 + strspn (colon + 1, G_CSET_DIGITS)] == 0;
           *colon = 0)
        frame.first_line = (gint64) g_ascii_strtoull (colon + 1, NULL, 10);
      frame.module = "[javascript]";
      frame.kind = SP_CODE_KIND_JIT;
      frame.file = rest + 2;
    }

  return sp_named_profile_add_frame (self->profile, frame);
}

/* Appends one frame, or several where the names have to be found and some are inlined. */
static void
read_frame (Reader *self, gint64 row, GArray *chains)
{
  const SpJsonValue *frames = find_table (self, "frameTable"),
                    *functions = find_table (self, "funcTable");
  gint64 function = get_integer (frames, "func", row);
  const SpJsonValue *library =
      sp_json_at (sp_json_get (self->thread, "libs") ?: sp_json_get (self->root, "libs"),
                  get_cell (frames, "lib", row) != NULL
                      ? get_integer (frames, "lib", row)
                      : get_integer (find_table (self, "resourceTable"), "lib",
                                     get_integer (functions, "resource", function)));
  gboolean is_script = get_integer (functions, "isJS", function) > 0;
  const char *name = get_string (self, functions, "name", function);
  guint32 frame;

  /* samply leaves the names to the viewer, which asks a server for them. */
  if (name != NULL && g_str_has_prefix (name, "0x") && get_integer (frames, "address", row) >= 0 &&
      sp_named_profile_name_address (self->profile, sp_json_get_text (library, "path"),
                                     sp_json_get_text (library, "codeId"),
                                     get_integer (frames, "address", row), chains) > 0)
    return;

  frame = functions == NULL ? read_gecko_frame (self, frames, row) : sp_named_profile_add_frame (
      self->profile,
      (SpNamedFrame){
          name,
          is_script ? "[javascript]" : sp_json_get_text (library, "path") ?: sp_json_get_text (library, "name"),
          is_script ? SP_CODE_KIND_JIT : SP_CODE_KIND_OTHER,
          get_string (self, functions, "fileName", function)
              ?: get_string (self, find_table (self, "sources"), "filename", get_integer (functions, "source", function)),
          get_integer (functions, "lineNumber", function), get_integer (frames, "line", row),
          get_integer (frames, "inlineDepth", row) > 0 });
  g_array_append_val (chains, frame);
}

static void
read_stacks (Reader *self)
{
  const SpJsonValue *table = find_table (self, "stackTable");
  gboolean has_offsets = sp_json_get (table, "prefixOffset") != NULL;
  g_autoptr (GArray) chains =
      g_array_new (FALSE, FALSE, sizeof (guint32)); /* each ends in SP_NO_ID */
  g_auto (SpIdMap) starts = { 0 };

  if (table == self->stack_table)
    return;

  self->stack_table = table;
  g_array_set_size (self->stacks, 0);
  for (gint64 row = 0; row < count_rows (table, "frame") && sp_named_profile_check (self->profile);
       row++)
    {
      gint64 offset = get_integer (table, "prefixOffset", row),
             index = MAX (get_integer (table, "frame", row), 0);
      gint64 prefix = !has_offsets ? get_integer (table, "prefix", row)
                      : offset > 0 ? row - offset
                                   : -1;
      guint32 start = sp_id_map_lookup (&starts, index), stack;

      if (prefix >= row ||
          (!has_offsets && sp_json_get (sp_json_get (table, "schema") ?: table, "prefix") == NULL))
        return sp_named_profile_fail (self->profile, "its table of stacks has an unknown layout");

      if (start == SP_ID_NONE)
        {
          sp_id_map_insert (&starts, index, start = chains->len);
          read_frame (self, index, chains);
          g_array_append_vals (chains, &(guint32){ SP_NO_ID }, 1);
        }

      stack = prefix >= 0 ? g_array_index (self->stacks, guint32, prefix) : SP_NO_ID;
      for (const guint32 *frame = &g_array_index (chains, guint32, start); *frame != SP_NO_ID;
           frame++)
        stack = sp_named_profile_push (self->profile, stack, *frame);
      g_array_append_val (self->stacks, stack);
    }
}

static void
read_samples (Reader *self, guint32 thread)
{
  const SpJsonValue *table = sp_json_get (self->thread, "samples");
  const char *type = sp_json_get_text (table, "weightType") ?: "samples";
  gboolean is_time = g_str_equal (type, "tracing-ms"), is_size = g_str_equal (type, "bytes");
  gint64 period =
      sp_round (sp_json_get_number (sp_json_get (self->process, "meta"), "interval") * 1e6);
  double time = 0;

  for (gint64 row = 0; row < count_rows (table, "stack") && sp_named_profile_check (self->profile);
       row++)
    {
      gint64 stack = get_integer (table, "stack", row);
      double weight = sp_json_number (get_cell (table, "weight", row), 1);

      time = sp_json_number (get_cell (table, "time", row),
                             time + sp_json_number (get_cell (table, "timeDeltas", row), 0));
      if (stack < 0 || stack >= self->stacks->len)
        continue;

      /* Threads are sampled whether they run or not, so this is not `cpu`. */
      sp_named_profile_add_row (
          self->profile,
          is_time ? sp_named_profile_add_metric (self->profile, "time", SP_UNIT_NANOSECONDS, 1)
          : is_size
              ? sp_named_profile_add_metric (self->profile, "memory", SP_UNIT_BYTES, 0)
              : sp_named_profile_add_metric (self->profile, "samples", SP_UNIT_SAMPLES, period),
          get_time (self, time), thread, g_array_index (self->stacks, guint32, stack),
          sp_round (weight * (is_time ? 1e6 : 1)));
    }
}

/* A marker whose start and end come apart is shown as two instants. */
static void
read_markers (Reader *self, int pid)
{
  const SpJsonValue *table = sp_json_get (self->thread, "markers");
  const SpJsonValue *categories = sp_json_get (sp_json_get (self->process, "meta"), "categories");

  for (gint64 row = 0; row < count_rows (table, "name") && sp_named_profile_check (self->profile);
       row++)
    {
      gint64 phase = get_integer (table, "phase", row);
      const SpJsonValue *data = get_cell (table, "data", row);
      double start = sp_json_number (get_cell (table,
                                               phase == 3   ? "endTime"
                                               : phase >= 0 ? "startTime"
                                                            : "time",
                                               row),
                                     0);
      double end = phase == 1 ? sp_json_number (get_cell (table, "endTime", row), start) : start;

      sp_document_builder_add_mark (
          self->profile->builder, get_time (self, start), sp_round ((end - start) * 1e6), -1, pid,
          sp_json_get_text (sp_json_at (categories, get_integer (table, "category", row)), "name"),
          get_string (self, table, "name", row), sp_json_get_text (data, "name") ?: "");
    }
}

static void
read_process (Reader *self)
{
  self->shift = sp_round ((sp_json_get_number (sp_json_get (self->process, "meta"), "startTime") -
                           sp_json_get_number (sp_json_get (self->root, "meta"), "startTime")) *
                          1e6);

  SP_JSON_FOREACH (thread, sp_json_get (self->process, "threads"), self->profile)
    {
      gint64 pid = sp_json_get_integer (thread, "pid");

      self->thread = thread;
      self->strings = find_table (self, "stringArray") ?: find_table (self, "stringTable");
      read_stacks (self);
      read_samples (self,
                    sp_named_profile_add_thread (self->profile, pid,
                                                 sp_json_get_text (thread, "processName")
                                                     ?: sp_json_get_text (thread, "processType"),
                                                 sp_json_get_integer (thread, "tid"),
                                                 sp_json_get_text (thread, "name")));
      read_markers (self, (int) CLAMP (pid, -1, G_MAXINT32));
    }
}

void
sp_read_firefox (SpNamedProfile *profile, const SpJsonValue *root)
{
  g_autoptr (GArray) stacks = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GPtrArray) processes = g_ptr_array_new ();
  Reader self = { profile, root, .stacks = stacks };

  g_ptr_array_add (processes, (gpointer) root);
  for (guint i = 0; i < processes->len; i++)
    {
      self.process = processes->pdata[i];
      read_process (&self);
      SP_JSON_FOREACH (child, sp_json_get (self.process, "processes"), profile)
        g_ptr_array_add (processes, (gpointer) child);
    }
}
