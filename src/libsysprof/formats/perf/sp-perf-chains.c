/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/perf/sp-perf-chains-private.h"

#include <gio/gio.h>

#include "base/sp-cursor-private.h"
#include "base/sp-room-private.h"

void
sp_perf_chains_init (SpPerfChains *self)
{
  *self = (SpPerfChains){ g_array_new (FALSE, FALSE, sizeof (guint64)),
                          .chain = g_array_new (FALSE, FALSE, sizeof (guint64)) };
}

void
sp_perf_chains_clear (SpPerfChains *self)
{
  g_clear_pointer (&self->deferred, g_array_unref);
  g_clear_pointer (&self->chain, g_array_unref);
  sp_id_map_clear (&self->positions);
}

static guint64
read_word (const SpPerfLayout *layout, const guint8 *bytes)
{
  return sp_cursor_u64 (&(SpCursor){ bytes, bytes + 8, layout->swap });
}

static guint64
make_key (const SpPerfRecord *record, guint64 cookie)
{
  return cookie ^ (guint64) record->tid * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
}

gboolean
sp_perf_chains_add_deferred (SpPerfChains *self,
                             const SpPerfLayout *layout,
                             const SpPerfRecord *record,
                             GError **error)
{
  const SpPerfSample *sample = &record->sample;
  guint64 key = make_key (record, sample->cookie);
  guint skipped = sample->n_chain > 0 && read_word (layout, sample->chain) == PERF_CONTEXT_USER;

  if (self->deferred->len > G_MAXINT32 || !sp_array_has_room (self->deferred, sample->n_chain + 1))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                           "its call chains do not fit in memory");
      return FALSE;
    }

  if (sample->n_chain == skipped || sp_id_map_lookup (&self->positions, key) != SP_ID_NONE)
    return TRUE;

  sp_id_map_insert (&self->positions, key, self->deferred->len);
  g_array_append_vals (self->deferred, &(guint64){ sample->n_chain - skipped }, 1);
  g_array_append_vals (self->deferred, sample->chain + 8 * skipped, sample->n_chain - skipped);
  return TRUE;
}

/* A chain stays in the file's byte order. */
static void
append (SpPerfChains *self, const SpPerfLayout *layout, guint64 word)
{
  g_array_append_vals (self->chain, &(guint64){ layout->swap ? GUINT64_SWAP_LE_BE (word) : word },
                       1);
}

/* The CPU gives the address of each call, where a chain has one after it. */
static void
append_calls (SpPerfChains *self, const SpPerfLayout *layout, const SpPerfRecord *record)
{
  const SpPerfSample *sample = &record->sample;
  gboolean is_in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;

  append (self, layout, is_in_user ? sample->ip : read_word (layout, sample->branches + 8));
  for (guint i = 0; i < sample->n_branches; i++)
    append (self, layout, read_word (layout, sample->branches + i * SP_PERF_BRANCH_SIZE) + 1);
}

gboolean
sp_perf_chains_complete (SpPerfChains *self, const SpPerfLayout *layout, SpPerfRecord *record)
{
  SpPerfSample *sample = &record->sample;
  const guint8 *end = sample->n_chain >= 2 ? sample->chain + 8 * (sample->n_chain - 2) : NULL;
  gboolean is_deferred = end != NULL && read_word (layout, end) == SP_PERF_CONTEXT_USER_DEFERRED;
  gboolean has_calls = sp_perf_layout_has_call_branches (layout) && sample->n_branches > 0;
  guint32 position = is_deferred ? sp_id_map_lookup (&self->positions,
                                                     make_key (record, read_word (layout, end + 8)))
                                 : SP_ID_NONE;

  if (!is_deferred && !has_calls)
    return TRUE;

  g_array_set_size (self->chain, 0);
  for (guint i = 0; i < sample->n_chain - 2 * is_deferred &&
                    read_word (layout, sample->chain + 8 * i) != PERF_CONTEXT_USER;
       i++)
    g_array_append_vals (self->chain, sample->chain + 8 * i, 1);

  append (self, layout, PERF_CONTEXT_USER);
  if (has_calls)
    append_calls (self, layout, record);
  else if (position != SP_ID_NONE)
    g_array_append_vals (self->chain, &g_array_index (self->deferred, guint64, position + 1),
                         g_array_index (self->deferred, guint64, position));

  sample->chain = (const guint8 *) self->chain->data;
  sample->n_chain = self->chain->len;
  return has_calls || position != SP_ID_NONE;
}
