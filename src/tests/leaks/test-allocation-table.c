/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-allocation-list-private.h"

#define N_ADDRESSES 5000

typedef struct
{
  gint64 time;
  guint64 address;
  guint64 size;
  gboolean is_live;
} Event;

static guint64
get_address (guint index)
{
  return 0x7f0000000000 + (guint64) index * 48 + (guint64) (index / 1000) * 0x1000000;
}

static void
test_order_does_not_matter (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (18);
  g_autoptr (GArray) events = g_array_new (FALSE, FALSE, sizeof (Event));
  g_auto (SpAllocationList) list = { 0 };
  guint64 sizes[N_ADDRESSES] = { 0 };
  SpAllocationTable table = { 0 };
  gsize n_live = 0;

  for (gint64 time = 1; time < 100000; time++)
    {
      guint index = g_rand_int_range (random, 0, N_ADDRESSES);

      sizes[index] = sizes[index] == 0 ? g_rand_int_range (random, 1, 40) : 0;
      g_array_append_vals (
          events, &(Event){ time, get_address (index), sizes[index], sizes[index] > 0 }, 1);
    }

  while (events->len > 0)
    {
      guint index = g_rand_int_range (random, 0, (gint32) events->len);
      Event event = g_array_index (events, Event, index);

      sp_allocation_table_note (&table, event.time, event.address, event.size, event.is_live);
      g_array_remove_index_fast (events, index);
    }

  g_assert_true (sp_allocation_list_init (&list, &table, TRUE));
  for (guint i = 0; i < N_ADDRESSES; i++)
    {
      g_assert_cmpuint (sp_allocation_list_count_up_to (&list, get_address (i) - 1), ==, n_live);
      if (sizes[i] > 0)
        g_assert_cmpuint (list.blocks[n_live++].end, ==, get_address (i) + sizes[i]);
      g_assert_cmpuint (sp_allocation_list_count_up_to (&list, get_address (i)), ==, n_live);
    }

  g_assert_cmpuint (list.n_blocks, ==, n_live);
  g_assert_cmpuint (table.n_live, ==, n_live);
  sp_allocation_table_clear (&table);
}

static void
test_size_follows_live_blocks (void)
{
  SpAllocationTable table = { 0 };

  sp_allocation_table_note (&table, 1, 16, 16, TRUE);
  for (gint64 i = 1; i < 2000000; i++)
    {
      table.settled_until = 2 * i;
      sp_allocation_table_note (&table, 2 * i, 32 * i, 16, TRUE);
      sp_allocation_table_note (&table, 2 * i + 1, 32 * i, 0, FALSE);
    }

  g_assert_cmpuint (table.mask, <, 1 << 19);
  g_assert_cmpuint (table.n_live, ==, 1);
  g_assert_true (sp_allocation_table_probe (&table, 16)->is_live);
  sp_allocation_table_clear (&table);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/allocation-table/order-does-not-matter", test_order_does_not_matter);
  g_test_add_func ("/allocation-table/size-follows-live-blocks", test_size_follows_live_blocks);
  return g_test_run ();
}
