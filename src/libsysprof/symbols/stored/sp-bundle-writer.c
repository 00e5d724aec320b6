/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <unistd.h>

#include "base/sp-id-map-private.h"
#include "base/sp-regular-file-private.h"
#include "base/sp-temporary-file-private.h"
#include "binary/elf/sp-contents-private.h"
#include "symbols/stored/sp-symbols-bundle-private.h"

/* Uses go to a temporary file in batches of this many, which keeps a recorder's memory flat. */
#define BATCH_SIZE (16 << 10)
#define MAX_BATCHES 1024

/* Bounds the writer's memory, and a bundle to 64 MiB, however long a recording runs. */
#define MAX_ADDRESSES (2 << 20)

/* One location that an address has stood for. An address can have several, as after an exec. */
typedef struct
{
  guint64 address;
  guint32 location;
  guint32 other; /* the address's next Use, or SP_ID_NONE */
} Use;

typedef struct
{
  guint32 pid;
  SpIdMap uses; /* address to Use */
} PidUses;

typedef struct
{
  guint64 address;
  guint32 location;
  guint32 pid;
} StoredUse;

struct _SpBundleWriter
{
  GArray *uses;
  GArray *pids;
  SpIdMap by_pid;

  int batches_fd;
  guint n_batches;
  gboolean keeps_all; /* no more batches go to the temporary file */
};

static void
clear_pid (gpointer data)
{
  sp_id_map_clear (&((PidUses *) data)->uses);
}

SpBundleWriter *
sp_bundle_writer_new (void)
{
  SpBundleWriter *self = g_new0 (SpBundleWriter, 1);

  self->batches_fd = -1;
  self->uses = g_array_new (FALSE, FALSE, sizeof (Use));
  self->pids = g_array_new (FALSE, FALSE, sizeof (PidUses));
  g_array_set_clear_func (self->pids, clear_pid);
  return self;
}

void
sp_bundle_writer_free (SpBundleWriter *self)
{
  g_array_unref (self->uses);
  g_array_unref (self->pids);
  sp_id_map_clear (&self->by_pid);
  sp_clear_fd (&self->batches_fd);
  g_free (self);
}

/* A location that stands for all the meanings of an address that has too many to keep. */
#define LOCATION_AMBIGUOUS (SP_ID_NONE - 1)
#define MAX_MEANINGS 8

static void
add_use (SpBundleWriter *self, gint32 pid, guint64 address, guint32 location)
{
  guint32 index = sp_id_map_lookup (&self->by_pid, (guint32) pid);
  gboolean full = self->uses->len >= MAX_ADDRESSES;
  Use use = { address, location };
  guint n_meanings = 0;
  PidUses *uses;

  if (index == SP_ID_NONE)
    {
      if (full)
        return;

      index = self->pids->len;
      sp_id_map_insert (&self->by_pid, (guint32) pid, index);
      g_array_append_vals (self->pids, &(PidUses){ .pid = pid }, 1);
    }

  uses = &g_array_index (self->pids, PidUses, index);
  use.other = sp_id_map_lookup (&uses->uses, address);
  for (index = use.other; index != SP_ID_NONE;
       index = g_array_index (self->uses, Use, index).other, n_meanings++)
    if (g_array_index (self->uses, Use, index).location == location)
      return;

  if (use.other != SP_ID_NONE && (full || n_meanings == MAX_MEANINGS))
    {
      g_array_index (self->uses, Use, use.other).location = LOCATION_AMBIGUOUS;
    }
  else if (!full)
    {
      sp_id_map_insert (&uses->uses, address, self->uses->len);
      g_array_append_val (self->uses, use);
    }
}

static gboolean
store_batch (SpBundleWriter *self)
{
  g_autofree StoredUse *batch = g_new (StoredUse, BATCH_SIZE);
  const gsize size = BATCH_SIZE * sizeof *batch;
  StoredUse *next = batch;

  if (self->n_batches == MAX_BATCHES ||
      (self->batches_fd < 0 && (self->batches_fd = sp_temporary_file_open (NULL)) < 0))
    return FALSE;

  for (guint i = 0; i < self->pids->len; i++)
    {
      const PidUses *pid = &g_array_index (self->pids, PidUses, i);

      for (gsize slot = 0; pid->uses.slots != NULL && slot <= pid->uses.mask; slot++)
        for (guint32 id = pid->uses.slots[slot].id; id != SP_ID_NONE;)
          {
            const Use *use = &g_array_index (self->uses, Use, id);

            *next++ = (StoredUse){ use->address, use->location, pid->pid };
            id = use->other;
          }
    }

  if (pwrite (self->batches_fd, batch, size, (off_t) self->n_batches * size) != (gssize) size)
    return FALSE;

  self->n_batches++;
  g_array_set_size (self->uses, 0);
  g_array_set_size (self->pids, 0);
  sp_id_map_clear (&self->by_pid);
  return TRUE;
}

static void
read_batches (SpBundleWriter *self)
{
  g_autofree StoredUse *batch = g_new (StoredUse, BATCH_SIZE);
  const gsize size = BATCH_SIZE * sizeof *batch;

  for (guint n = 0;
       n < self->n_batches && sp_read_exactly (self->batches_fd, (guint64) n * size, batch, size);
       n++)
    for (guint i = 0; i < BATCH_SIZE; i++)
      add_use (self, (gint32) batch[i].pid, batch[i].address, batch[i].location);

  self->n_batches = 0;
  self->keeps_all = TRUE;
  sp_clear_fd (&self->batches_fd);
}

void
sp_bundle_writer_add (SpBundleWriter *self, gint32 pid, guint64 address, guint32 location)
{
  if (self->uses->len == BATCH_SIZE && !self->keeps_all && !store_batch (self))
    read_batches (self);
  add_use (self, pid, address, location);
}

typedef struct
{
  SpBundleWriter *writer;
  SpBundleNameFunc get_name;
  gpointer user_data;

  GArray *records;
  GString *strings;
  GHashTable *positions;
  /* For each location so far: its name and its tag, as positions in @strings plus one. */
  SpIdMap names;
  SpIdMap tags;
} Encoder;

static guint32
add_string (Encoder *self, const char *text)
{
  guint32 position = GPOINTER_TO_UINT (g_hash_table_lookup (self->positions, text));

  if (position == 0)
    {
      position = self->strings->len + 1;
      g_string_append_len (self->strings, text, strlen (text) + 1);
      g_hash_table_insert (self->positions, g_strdup (text), GUINT_TO_POINTER (position));
    }

  return position;
}

/* Returns 0 if the location is to be left out. */
static guint32
add_location (Encoder *self, guint32 location)
{
  guint32 name = location != SP_ID_NONE ? sp_id_map_lookup (&self->names, location) : 0;
  g_autofree char *base = NULL;
  g_autofree char *unnamed = NULL;
  const SpModule *module;
  const char *function;
  guint64 offset;

  if (name != SP_ID_NONE)
    return name;

  if (location == LOCATION_AMBIGUOUS ||
      !self->get_name (location, &function, &module, &offset, self->user_data))
    {
      module = NULL;
      function = SP_BUNDLE_AMBIGUOUS_NAME;
    }

  if (module != NULL && module->kind == SP_MODULE_KERNEL)
    base = g_strdup ("Kernel");
  else if (module != NULL && module->kind == SP_MODULE_ANONYMOUS)
    base = g_strdup ("JIT");
  else if (module != NULL)
    base = g_filename_display_basename (module->path);

  if (function == NULL && module != NULL && module->kind == SP_MODULE_FILE)
    {
      unnamed = g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", base, offset);
      function = unnamed;
    }

  if (base != NULL && strstr (base, ".so") != NULL)
    *strstr (base, ".so") = '\0';

  name = function != NULL ? add_string (self, function) : 0;
  sp_id_map_insert (&self->names, location, name);
  sp_id_map_insert (&self->tags, location, name != 0 && base != NULL ? add_string (self, base) : 0);
  return name;
}

/* Returns 0 if no meaning of the address has a name. */
static guint32
add_meanings (Encoder *self, const Use *use)
{
  guint32 name = add_location (self, use->location);

  while (use->other != SP_ID_NONE)
    {
      use = &g_array_index (self->writer->uses, Use, use->other);
      if (add_location (self, use->location) != name)
        return add_location (self, LOCATION_AMBIGUOUS);
    }

  return name;
}

static int
compare_uses (gconstpointer a, gconstpointer b)
{
  const Use *left = a, *right = b;

  return (left->address > right->address) - (left->address < right->address);
}

static void
add_records (Encoder *self, const PidUses *pid)
{
  g_autoptr (GArray) uses = g_array_sized_new (FALSE, FALSE, sizeof (Use), pid->uses.n_items);
  SpBundleRecord *open = NULL;

  for (gsize i = 0; pid->uses.slots != NULL && i <= pid->uses.mask; i++)
    if (pid->uses.slots[i].id != SP_ID_NONE)
      g_array_append_val (uses, g_array_index (self->writer->uses, Use, pid->uses.slots[i].id));
  g_array_sort (uses, compare_uses);

  for (guint i = 0; i < uses->len; i++)
    {
      const Use *use = &g_array_index (uses, Use, i);
      guint32 name = add_meanings (self, use);
      guint32 tag = name == sp_id_map_lookup (&self->names, use->location)
                        ? sp_id_map_lookup (&self->tags, use->location)
                        : 0;

      /* Readers may take a record's end as inclusive or as exclusive. One past the highest address
       * works for both, unless the next record begins there.
       */
      if (open != NULL && open->name == name && open->tag == tag)
        {
          open->end = use->address + 1;
          continue;
        }

      if (open != NULL && open->end == use->address)
        open->end--;

      open = NULL;
      if (name != 0)
        {
          SpBundleRecord record = { use->address, use->address + 1, pid->pid, name, tag };

          g_array_append_val (self->records, record);
          open = &g_array_index (self->records, SpBundleRecord, self->records->len - 1);
        }
    }
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  const PidUses *left = a, *right = b;

  return (left->pid > right->pid) - (left->pid < right->pid);
}

void
sp_bundle_writer_write (SpBundleWriter *self,
                        SpCaptureWriter *writer,
                        gint64 time,
                        SpBundleNameFunc get_name,
                        gpointer user_data)
{
  g_autoptr (GArray) records = g_array_new (FALSE, TRUE, sizeof (SpBundleRecord));
  g_autoptr (GString) strings = g_string_new (NULL);
  g_autoptr (GHashTable) positions = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) pids = NULL;
  Encoder encoder = { self, get_name, user_data, records, strings, positions };
  gsize records_size;

  read_batches (self);
  pids = g_array_copy (self->pids);
  g_array_sort (pids, compare_pids);
  for (guint i = 0; i < pids->len; i++)
    add_records (&encoder, &g_array_index (pids, PidUses, i));
  sp_id_map_clear (&encoder.names);
  sp_id_map_clear (&encoder.tags);

  records_size = (records->len + 1) * sizeof (SpBundleRecord);
  for (guint i = 0; i < records->len; i++)
    {
      SpBundleRecord *record = &g_array_index (records, SpBundleRecord, i);

      record->name += records_size - 1;
      record->tag += record->tag != 0 ? records_size - 1 : 0;
    }

  /* The terminator, then the strings, and at least one NUL. */
  g_array_set_size (records, records->len + 2 + strings->len / sizeof (SpBundleRecord));
  memcpy (records->data + records_size, strings->str, strings->len);
  sp_capture_writer_add_file (writer, time, -1, -1, SP_SYMBOLS_BUNDLE_PATH, records->data,
                              records_size + MAX (strings->len, 1));
}
