/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-limits.h"
#include "symbols/stored/sp-names-block-private.h"

enum
{
  KIND_FILE = 0,
  KIND_VDSO = 1,
  KIND_ANONYMOUS = 2,
  KIND_KERNEL = 3,
  KIND_UNMAPPED = 4,
};

static const SpModuleKind module_kinds[] = {
  [KIND_FILE] = SP_MODULE_FILE,
  [KIND_VDSO] = SP_MODULE_VDSO,
  [KIND_ANONYMOUS] = SP_MODULE_ANONYMOUS,
  [KIND_KERNEL] = SP_MODULE_KERNEL,
};

static guint
get_kind (const SpModule *module)
{
  for (guint kind = 0; module != NULL && kind < G_N_ELEMENTS (module_kinds); kind++)
    if (module_kinds[kind] == module->kind)
      return kind;

  return KIND_UNMAPPED;
}

char *
sp_names_block_dup_module_key (const SpModule *module)
{
  guint kind = get_kind (module);

  if (kind != KIND_FILE && kind != KIND_VDSO)
    return g_strdup_printf ("%u", kind);

  return g_strdup_printf ("%u %s %" G_GUINT64_FORMAT " %s", kind,
                          module->build_id != NULL ? module->build_id : "", module->inode,
                          module->path);
}

typedef struct
{
  SpBlockBuffer *strings;
  SpBlockBuffer *sets;
  GHashTable *by_text;
  SpIdMap by_pointer; /* saves hashing long names again and again */
} Encoder;

static void
put_string (Encoder *self, const char *text)
{
  guint32 index = text != NULL ? sp_id_map_lookup (&self->by_pointer, GPOINTER_TO_SIZE (text)) : 0;

  if (index == SP_ID_NONE)
    {
      index = GPOINTER_TO_UINT (g_hash_table_lookup (self->by_text, text));
      if (index == 0)
        {
          index = g_hash_table_size (self->by_text) + 1;
          g_hash_table_insert (self->by_text, (char *) text, GUINT_TO_POINTER (index));
          sp_block_buffer_put_text (self->strings, text, strlen (text));
        }
      sp_id_map_insert (&self->by_pointer, GPOINTER_TO_SIZE (text), index);
    }

  sp_block_buffer_put (self->sets, index);
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  const SpNameEntry *left = a, *right = b;

  return (left->offset > right->offset) - (left->offset < right->offset);
}

static void
put_entries (Encoder *self, const SpNameSet *set)
{
  g_autoptr (GArray) entries = g_array_copy (set->entries);
  guint64 previous = 0;

  /* The sort is stable, so entries for the same offset stay in the order in which they were added.
   */
  g_array_sort (entries, compare_offsets);

  sp_block_buffer_put (self->sets, entries->len);
  for (guint i = 0; i < entries->len; i++)
    {
      const SpNameEntry *entry = &g_array_index (entries, SpNameEntry, i);
      SpLocation location;

      sp_name_set_fill (set, entry, &location);
      sp_block_buffer_put (self->sets, entry->offset - previous);
      sp_block_buffer_put_zigzag (self->sets, entry->since);
      sp_block_buffer_put_zigzag (self->sets, entry->offset - location.function_offset);
      sp_block_buffer_put (self->sets, location.function_size);
      sp_block_buffer_put (self->sets, MIN (location.n_frames, SP_MAX_STACK_DEPTH));
      for (guint j = 0; j < MIN (location.n_frames, SP_MAX_STACK_DEPTH); j++)
        {
          put_string (self, location.frames[j].function);
          put_string (self, location.frames[j].decl_file);
          sp_block_buffer_put (self->sets, location.frames[j].decl_line);
          put_string (self, location.frames[j].file);
          sp_block_buffer_put (self->sets, location.frames[j].line);
        }
      previous = entry->offset;
    }
}

static void
put_set (Encoder *self, const SpNameSet *set)
{
  static const SpModule no_module;
  const SpModule *module = set->module != NULL ? set->module : &no_module;

  sp_block_buffer_put (self->sets, get_kind (set->module));
  put_string (self, module->path);
  put_string (self, module->build_id);
  sp_block_buffer_put (self->sets, module->inode);

  sp_block_buffer_put (self->sets, set->scopes->len);
  for (guint i = 0; i < set->scopes->len; i++)
    {
      sp_block_buffer_put_zigzag (self->sets, g_array_index (set->scopes, SpNameScope, i).pid);
      sp_block_buffer_put_zigzag (self->sets, g_array_index (set->scopes, SpNameScope, i).time);
    }

  sp_block_buffer_put (self->sets, set->status);
  sp_block_buffer_put (self->sets, set->notices->len);
  for (guint i = 0; i < set->notices->len; i++)
    put_string (self, set->notices->pdata[i]);

  put_entries (self, set);
}

void
sp_names_block_write (SpCaptureWriter *writer, gint64 time, GPtrArray *sets)
{
  g_auto (SpBlockBuffer) strings = { 0 };
  g_auto (SpBlockBuffer) body = { 0 };
  g_auto (SpBlockBuffer) content = { 0 };
  g_autoptr (GHashTable) by_text = g_hash_table_new (g_str_hash, g_str_equal);
  Encoder encoder = { &strings, &body, by_text };

  for (guint i = 0; i < sets->len; i++)
    {
      const SpNameSet *set = sets->pdata[i];

      if (set->entries->len > 0 || set->notices->len > 0 || set->status != SP_MODULE_STATUS_UNKNOWN)
        put_set (&encoder, set);
    }
  sp_id_map_clear (&encoder.by_pointer);

  if (body.size == 0)
    return;

  sp_block_buffer_put (&content, g_hash_table_size (by_text));
  sp_block_buffer_put_bytes (&content, strings.data, strings.size);
  sp_block_buffer_put_bytes (&content, body.data, body.size);
  sp_names_framing_write (writer, time, &content);
}

/* Roughly what an empty set takes in memory. */
#define SET_COST 512

struct _SpNameTable
{
  GPtrArray *sets;
  GHashTable *by_key;
  GPtrArray *modules;
  GStringChunk *strings;
  /* The memory that decoding may still use. A small compressed block could otherwise take all. */
  gint64 budget;
};

typedef struct
{
  const char *raw;
  const char *valid; /* made on first use */
} BlockString;

typedef struct
{
  SpNameTable *table;
  SpCursor in;
  GArray *strings;
  GArray *frames;
} Decoder;

SpNameTable *
sp_name_table_new (void)
{
  SpNameTable *self = g_new0 (SpNameTable, 1);

  self->sets = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_name_set_free);
  self->by_key = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->modules = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_module_free);
  self->strings = g_string_chunk_new (16384);
  self->budget = SP_MAX_EMBEDDED_FILE_SIZE;
  return self;
}

void
sp_name_table_free (SpNameTable *self)
{
  g_hash_table_unref (self->by_key);
  g_ptr_array_unref (self->sets);
  g_ptr_array_unref (self->modules);
  g_string_chunk_free (self->strings);
  g_free (self);
}

const GPtrArray *
sp_name_table_get_sets (const SpNameTable *self)
{
  return self->sets;
}

static void
spend (Decoder *self, gsize cost)
{
  self->table->budget -= cost;
  self->in.failed |= self->table->budget < 0;
}

/* Reads the number of items in a list, and takes @cost bytes for each from the budget. An item
 * takes at least one byte of the block, which bounds the number.
 */
static gsize
get_count (Decoder *self, gsize cost)
{
  guint64 count = sp_cursor_varint (&self->in);

  self->in.failed |= count > sp_cursor_left (&self->in);
  if (!self->in.failed)
    spend (self, MIN (count * cost, SP_MAX_EMBEDDED_FILE_SIZE + 1));

  return self->in.failed ? 0 : count;
}

static BlockString *
get_string (Decoder *self)
{
  guint64 index = sp_cursor_varint (&self->in);

  self->in.failed |= index >= self->strings->len;
  return &g_array_index (self->strings, BlockString, self->in.failed ? 0 : index);
}

static const char *
get_text (Decoder *self)
{
  BlockString *string = get_string (self);

  if (string->valid == NULL && string->raw != NULL)
    string->valid = sp_name_store (self->table->strings, string->raw, strlen (string->raw));

  return string->valid;
}

/* Reads the module and the processes that a set applies to. Returns the table's set for those,
 * which is created if need be.
 */
static SpNameSet *
get_set (Decoder *self)
{
  guint64 kind = sp_cursor_varint (&self->in);
  const char *path = get_string (self)->raw;
  const char *build_id = get_string (self)->raw;
  guint64 inode = sp_cursor_varint (&self->in);
  g_autoptr (SpNameSet) set = sp_name_set_new (NULL);
  g_autoptr (GString) key = g_string_new (NULL);
  g_autofree char *module_key = NULL;
  SpModule *module = NULL;
  SpNameSet *known;

  for (gsize n = get_count (self, 2 * sizeof (SpNameScope)); n > 0; n--)
    {
      SpNameScope scope;

      scope.pid = (gint64) sp_cursor_zigzag (&self->in);
      scope.time = (gint64) sp_cursor_zigzag (&self->in);
      g_array_append_val (set->scopes, scope);
      g_string_append_printf (key, "%d@%" G_GINT64_FORMAT ",", scope.pid, scope.time);
    }

  self->in.failed |= kind > KIND_UNMAPPED;
  if (self->in.failed)
    return NULL;

  if (kind != KIND_UNMAPPED)
    set->module = module =
        sp_module_new (0, module_kinds[kind], path != NULL ? path : "", build_id, inode);

  module_key = sp_names_block_dup_module_key (module);
  g_string_append_printf (key, ";%s", module_key);
  spend (self, SET_COST + 2 * key->len);

  known = g_hash_table_lookup (self->table->by_key, key->str);
  if (known != NULL)
    {
      g_clear_pointer (&module, sp_module_free);
      return known;
    }

  if (module != NULL)
    g_ptr_array_add (self->table->modules, module);
  g_hash_table_insert (self->table->by_key, g_strdup (key->str), set);
  g_ptr_array_add (self->table->sets, set);
  return g_steal_pointer (&set);
}

static void
get_entries (Decoder *self, SpNameSet *set)
{
  SpLocation location = { 0 };

  for (gsize n = get_count (self, 2 * sizeof (SpNameEntry)); n > 0; n--)
    {
      gint64 since;

      location.offset += sp_cursor_varint (&self->in);
      since = (gint64) sp_cursor_zigzag (&self->in);
      location.function_offset = location.offset - sp_cursor_zigzag (&self->in);
      location.function_size = sp_cursor_varint (&self->in);
      location.n_frames = get_count (self, sizeof (SpInlineFrame));
      self->in.failed |= location.n_frames > SP_MAX_STACK_DEPTH;

      g_array_set_size (self->frames, 0);
      for (guint i = 0; i < location.n_frames && !self->in.failed; i++)
        {
          SpInlineFrame frame;

          frame.function = get_text (self);
          frame.decl_file = get_text (self);
          frame.decl_line = sp_cursor_varint (&self->in);
          frame.file = get_text (self);
          frame.line = sp_cursor_varint (&self->in);
          self->in.failed |= frame.function == NULL;
          g_array_append_val (self->frames, frame);
        }

      if (self->in.failed)
        return;

      location.frames = (const SpInlineFrame *) self->frames->data;
      sp_name_set_add (set, since, &location);
    }
}

static gboolean
decode (SpNameTable *table, const char *data, gsize size)
{
  g_autoptr (GArray) strings = g_array_new (FALSE, TRUE, sizeof (BlockString));
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (SpInlineFrame));
  Decoder self = { table, sp_cursor_make (data, size), strings, frames };

  g_array_set_size (strings, get_count (&self, sizeof (BlockString)) + 1);
  for (guint i = 1; i < strings->len; i++)
    g_array_index (strings, BlockString, i).raw = sp_cursor_string (&self.in);

  while (!self.in.failed && sp_cursor_left (&self.in) > 0)
    {
      SpNameSet *set = get_set (&self);
      guint64 status = sp_cursor_varint (&self.in);

      if (self.in.failed)
        break;

      if (status != SP_MODULE_STATUS_UNKNOWN && status <= SP_MODULE_STATUS_DEBUG_INFO)
        set->status = status;

      for (gsize n = get_count (&self, SET_COST); n > 0; n--)
        {
          const char *notice = get_text (&self);

          if (notice != NULL)
            sp_name_set_add_notice (set, "%s", notice);
        }

      get_entries (&self, set);
    }

  return !self.in.failed;
}

gboolean
sp_name_table_add_block (SpNameTable *self, gconstpointer data, gsize size, GError **error)
{
  g_autoptr (GBytes) content = NULL;

  self->budget -=
      MIN (sp_names_framing_get_content_size (data, size), SP_MAX_EMBEDDED_FILE_SIZE + 1);
  if (self->budget >= 0 && (content = sp_names_framing_read (data, size)) != NULL &&
      decode (self, g_bytes_get_data (content, NULL), g_bytes_get_size (content)))
    return TRUE;

  if (self->budget < 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                 "the names in the capture take more than %d MiB", SP_MAX_EMBEDDED_FILE_SIZE >> 20);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "a block of names in the capture is damaged");

  return FALSE;
}
