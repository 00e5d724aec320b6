/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Plays orders of samples and readings that a real process has only now and then. */

#include <unistd.h>

#include "sources/resident/sp-page-owners-private.h"
#include "support/sp-test.h"

#define MS G_GINT64_CONSTANT (1000000)
#define MIB (G_GINT64_CONSTANT (1) << 20)

typedef enum
{
  NOWHERE,
  TABLE,
  BUFFER,
  N_MAPPINGS,
} Mapping;

typedef enum
{
  NOBODY,
  FILLER,
  OTHER,
} Code;

typedef struct
{
  SpPageOwners *owners;
  SpPageReading now;
  gint64 filled[N_MAPPINGS];
} Process;

static guint64
get_start (Mapping mapping)
{
  return (guint64) mapping << 32;
}

static void
read_pages (Process *self)
{
  g_autoptr (GArray) chunks = g_array_new (FALSE, FALSE, sizeof (SpChunk));
  gint64 chunk_size = (gint64) SP_CHUNK_PAGES * getpagesize ();

  for (Mapping mapping = TABLE; mapping < N_MAPPINGS; mapping++)
    for (gint64 at = 0; at < self->filled[mapping]; at += chunk_size)
      {
        guint64 page = (get_start (mapping) + at) / getpagesize ();
        SpChunk chunk = { sp_chunk_make_key (page, SP_PAGES_ANONYMOUS), G_MAXUINT64, G_MAXUINT64,
                          get_start (mapping) };

        g_array_append_val (chunks, chunk);
      }

  self->now.time += MS;
  self->now.resident = self->filled[TABLE] + self->filled[BUFFER];
  self->now.high_water = self->now.found = self->now.resident;
  self->now.faulted_after_scan = self->now.faulted;
  self->now.chunks = chunks;
  g_assert_cmpint (sp_page_owners_find_surge (self->owners, &self->now), ==, 0);
  sp_page_owners_update (self->owners, &self->now);
}

static void
set_up (Process *self, gconstpointer unused)
{
  self->owners = sp_page_owners_new (1, 0, FALSE, FALSE);
  read_pages (self);
}

static void
tear_down (Process *self, gconstpointer unused)
{
  sp_page_owners_free (self->owners);
}

static void
fill_small (Process *self, Mapping mapping, gint64 mib)
{
  self->filled[mapping] += mib * MIB;
  self->now.faulted += mib * MIB;
}

static void
fill_huge (Process *self, Mapping mapping, gint64 mib)
{
  self->filled[mapping] += mib * MIB;
  self->now.faulted += mib / 2 * getpagesize ();
}

static void
rest (Process *self)
{
  self->now.quiet_until = self->now.time += 100 * MS;
}

/* A register of the sample points to the last byte that @mapping has so far. */
static void
sample (Process *self, SpTouchKind kind, Code code, Mapping mapping)
{
  SpTouch *touch = g_rc_box_alloc0 (sizeof *touch + sizeof *touch->addresses);

  *touch = (SpTouch){ kind, 1, self->now.time += 4 * MS, 4 * MS, .n_addresses = 1 };
  touch->registers = (SpRegisters){ 1, { get_start (mapping) + self->filled[mapping] - 1 } };
  touch->address = kind == SP_TOUCH_STORE ? touch->registers.values[0] : 0;
  touch->addresses[0] = code;
  sp_page_owners_add_touch (self->owners, touch);
  sp_touch_unref (touch);
}

static gint64
count_mib (const Process *self, Code code)
{
  g_autoptr (GArray) shares = sp_page_shares_new ();
  gint64 bytes = 0;

  sp_page_owners_list (self->owners, 0, 0, shares);
  for (guint i = 0; i < shares->len; i++)
    {
      const SpPageShare *share = &g_array_index (shares, SpPageShare, i);

      if ((share->touch != NULL ? share->touch->addresses[0] : NOBODY) == code)
        bytes += share->bytes;
    }

  return bytes / MIB;
}

static void
test_fault_elsewhere_gets_no_new_pages (Process *self, gconstpointer unused)
{
  fill_small (self, TABLE, 8);
  sample (self, SP_TOUCH_AFTER_FAULT, FILLER, TABLE);
  sample (self, SP_TOUCH_AFTER_FAULT, OTHER, NOWHERE);
  read_pages (self);

  g_assert_cmpint (count_mib (self, FILLER), ==, 8);
}

static void
test_fault_elsewhere_gets_no_older_pages (Process *self, gconstpointer unused)
{
  fill_small (self, TABLE, 8);
  sample (self, SP_TOUCH_AFTER_FAULT, FILLER, TABLE);
  read_pages (self);
  rest (self);
  fill_small (self, TABLE, 4);
  read_pages (self);

  fill_small (self, BUFFER, 4);
  sample (self, SP_TOUCH_AFTER_FAULT, OTHER, BUFFER);
  read_pages (self);

  g_assert_cmpint (count_mib (self, OTHER), ==, 4);
  g_assert_cmpint (count_mib (self, NOBODY), ==, 4);
}

/* The buffer lies above the table, and is filled first. */
static void
test_each_mapping_goes_to_its_own_sample (Process *self, gconstpointer unused)
{
  fill_small (self, BUFFER, 4);
  sample (self, SP_TOUCH_AFTER_FAULT, OTHER, BUFFER);
  fill_small (self, TABLE, 12);
  sample (self, SP_TOUCH_AFTER_FAULT, FILLER, TABLE);
  read_pages (self);

  g_assert_cmpint (count_mib (self, FILLER), ==, 12);
  g_assert_cmpint (count_mib (self, OTHER), ==, 4);
}

/* Code that is not position-independent has the address of a static array in its instructions. */
static void
test_fault_without_a_pointer_gets_pages (Process *self, gconstpointer unused)
{
  for (guint i = 0; i < 2; i++)
    {
      fill_small (self, TABLE, 8);
      sample (self, SP_TOUCH_AFTER_FAULT, FILLER, NOWHERE);
      read_pages (self);
    }

  g_assert_cmpint (count_mib (self, FILLER), ==, 16);
}

static void
test_only_stores_to_new_pages_count (Process *self, gconstpointer unused)
{
  fill_small (self, BUFFER, 4);
  sample (self, SP_TOUCH_STORE, OTHER, BUFFER);
  read_pages (self);
  rest (self);
  fill_small (self, TABLE, 6);
  sample (self, SP_TOUCH_STORE, OTHER, BUFFER);
  read_pages (self);
  fill_small (self, TABLE, 4);
  sample (self, SP_TOUCH_STORE, FILLER, TABLE);
  read_pages (self);

  g_assert_cmpint (count_mib (self, FILLER), ==, 10);
  g_assert_cmpint (count_mib (self, OTHER), ==, 4);
}

static void
test_ends_go_with_huge_pages (Process *self, gconstpointer unused)
{
  fill_small (self, TABLE, 4);
  read_pages (self);
  fill_huge (self, TABLE, 16);
  sample (self, SP_TOUCH_AMID_FAULTS, FILLER, TABLE);
  read_pages (self);
  fill_small (self, TABLE, 4);
  read_pages (self);
  g_assert_cmpint (count_mib (self, FILLER), ==, 24);
}

static void
test_other_code_keeps_its_small_pages (Process *self, gconstpointer unused)
{
  fill_huge (self, TABLE, 16);
  sample (self, SP_TOUCH_AMID_FAULTS, FILLER, TABLE);
  read_pages (self);
  fill_small (self, TABLE, 4);
  sample (self, SP_TOUCH_AFTER_FAULT, OTHER, TABLE);
  read_pages (self);

  g_assert_cmpint (count_mib (self, FILLER), ==, 16);
  g_assert_cmpint (count_mib (self, OTHER), ==, 4);
}

static void
test_later_pages_do_not_go_with_huge_ones (Process *self, gconstpointer unused)
{
  fill_huge (self, TABLE, 16);
  sample (self, SP_TOUCH_AMID_FAULTS, FILLER, TABLE);
  read_pages (self);
  self->now.time += 100 * MS;
  read_pages (self);
  fill_small (self, TABLE, 4);
  sample (self, SP_TOUCH_AMID_FAULTS, OTHER, TABLE);
  read_pages (self);

  g_assert_cmpint (count_mib (self, NOBODY), ==, 4);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *path;
    void (*func) (Process *, gconstpointer);
  } tests[] = {
    { "/page-owners/fault-elsewhere-gets-no-new-pages", test_fault_elsewhere_gets_no_new_pages },
    { "/page-owners/fault-elsewhere-gets-no-older-pages",
      test_fault_elsewhere_gets_no_older_pages },
    { "/page-owners/each-mapping-goes-to-its-own-sample",
      test_each_mapping_goes_to_its_own_sample },
    { "/page-owners/fault-without-a-pointer-gets-pages", test_fault_without_a_pointer_gets_pages },
    { "/page-owners/only-stores-to-new-pages-count", test_only_stores_to_new_pages_count },
    { "/page-owners/ends-go-with-huge-pages", test_ends_go_with_huge_pages },
    { "/page-owners/other-code-keeps-its-small-pages", test_other_code_keeps_its_small_pages },
    { "/page-owners/later-pages-do-not-go-with-huge-ones",
      test_later_pages_do_not_go_with_huge_ones },
  };

  sp_test_init (&argc, &argv);
  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add (tests[i].path, Process, NULL, set_up, tests[i].func, tear_down);

  return g_test_run ();
}
