/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>
#include <unistd.h>

#include "sources/resident/sp-page-owners-private.h"

/* What the files of SpPageOwners share. */

#define KIB G_GINT64_CONSTANT (1024)

/* Bounds on the bytes that the kernel can give a process in a microsecond. They limit what a sample
 * of CPU time may be charged with. The usual rate limits what it takes of older pages, for which no
 * sample came in time.
 */
#define SLOWEST_RATE 200
#define USUAL_RATE (2 * KIB)
#define FASTEST_SMALL_RATE (8 * KIB)
#define FASTEST_RATE (32 * KIB)
#define FASTEST_HUGE_RATE (128 * KIB)

/* A run of growth ends with a pause of this length. */
#define MIN_PAUSE_NS (25 * G_GINT64_CONSTANT (1000000))

typedef struct
{
  guint64 key;
  guint64 pages;
  guint64 mapping;    /* as in SpChunk */
  gboolean is_huge;   /* it came whole, while its mapping grew faster than faults explain */
  gboolean is_small;  /* it came while faults explained all growth */
  gboolean has_grown; /* at the latest reading */
  SpTouch *touch;     /* a reference, or NULL for @label */
  SpNoStack label;
  guint8 n_pages_when_given;
  enum
  {
    SETTLED,
    NEW,    /* at this reading */
    WAITING /* for a touch, since an earlier reading */
  } state;
} Chunk;

struct _SpPageOwners
{
  gint32 pid;
  gint64 since;
  gboolean was_running;
  gboolean is_fork;
  SpPageReading last; /* without its chunks */
  GArray *chunks;
  gint64 counted;          /* the bytes of the chunks */
  gboolean has_read_files; /* many of their pages came at the latest reading */
  GPtrArray *touches;
  /* The last sample that was given new pages, if the process has been growing ever since. */
  SpTouch *grower;
  gint64 grower_credit; /* how many more bytes it may be given */
  gint64 paused_at;     /* the end of its last pause in growing */
};

/* Touches that share some bytes in proportion to their weights. */
typedef struct
{
  GPtrArray *touches;
  gint64 weight;
} Group;

/* The touches between two readings. */
typedef struct
{
  Group faults;  /* SP_TOUCH_ADDRESS */
  Group samples; /* the others */
} Window;

static inline gint64
count_bytes (guint64 pages)
{
  return (gint64) __builtin_popcountll (pages) * getpagesize ();
}

static inline void
group_add (Group *self, SpTouch *touch)
{
  g_ptr_array_add (self->touches, touch);
  self->weight += touch->weight;
}

static inline Window
window_make (void)
{
  return (Window){ { g_ptr_array_new () }, { g_ptr_array_new () } };
}

static inline void
window_clear (Window *self)
{
  g_ptr_array_unref (self->faults.touches);
  g_ptr_array_unref (self->samples.touches);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Window, window_clear)

static inline guint64
get_toucher (const SpTouch *touch)
{
  return touch->addresses[SP_CAPTURE_IS_CONTEXT (touch->addresses[0])];
}

static inline gboolean
is_like_grower (const SpPageOwners *self, const SpTouch *touch)
{
  return self->grower != NULL && get_toucher (touch) == get_toucher (self->grower);
}

static inline void
chunk_clear (gpointer data)
{
  g_clear_pointer (&((Chunk *) data)->touch, sp_touch_unref);
}

static inline void
give (Chunk *chunk, SpTouch *touch, SpNoStack label)
{
  chunk_clear (chunk);
  chunk->touch = touch != NULL ? sp_touch_ref (touch) : NULL;
  chunk->label = label;
  chunk->n_pages_when_given = __builtin_popcountll (chunk->pages);
  chunk->state = SETTLED;
}

/* sp-page-owners.c */
gboolean sp_page_owners_needs_sample (const SpPageOwners *self, guint position, gint64 time);
void
sp_page_owners_choose_samples (const SpPageOwners *self, gint64 time, gint64 bytes, Group *samples);

/* sp-page-moves.c */

/* Gives the owners of chunks that were there @before @reading, and are gone, to new ones that its
 * faults do not explain. Returns the bytes of those.
 */
gint64 sp_page_owners_follow_moves (SpPageOwners *self,
                                    const GArray *before,
                                    const SpPageReading *reading);

/* sp-page-homes.c */

/* The anonymous chunk at @address, or NULL. */
const Chunk *sp_page_owners_find_home (const SpPageOwners *self, guint64 address);

typedef enum
{
  SP_MAPPINGS_LARGE,
  SP_MAPPINGS_GROWING,
  SP_MAPPINGS_OF_SMALL_PAGES,
  SP_MAPPINGS_OF_HUGE_PAGES,
} SpMappingFilter;

/* The set of the mappings that have many such anonymous pages. */
GHashTable *sp_page_owners_list_mappings (const SpPageOwners *self, SpMappingFilter filter);

/* Where in one of @mappings the registers of @sample show it to be at work, or 0. */
guint64 sp_page_owners_guess_address (const SpPageOwners *self,
                                      const SpTouch *sample,
                                      GHashTable *mappings);

/* Marks new chunks as huge or small, by how much of the growth the @faulted bytes explain. */
void sp_page_owners_mark_huge_pages (SpPageOwners *self, gint64 faulted);

/* The latest owner of huge pages since the last pause, or NULL. @mapping is 0 for any. */
SpTouch *sp_page_owners_find_huge_owner (const SpPageOwners *self, guint64 mapping);

/* Gives the samples up to @time their addresses, and huge pages to the touches in their mappings.
 */
void sp_page_owners_deal_huge_pages (SpPageOwners *self, gint64 time, const Group *faults);

/* The mappings in which a touch is known to have been at work. Each has the last such touch of
 * @group, or NULL if there is only an owner of older pages.
 */
GHashTable *sp_page_owners_list_visitors (const SpPageOwners *self, const Group *group);

/* Returns @touch if it can have touched @chunk, and else one of @visitors that can, or NULL. */
SpTouch *sp_page_owners_choose_visitor (const SpPageOwners *self,
                                        GHashTable *visitors,
                                        SpTouch *touch,
                                        const Chunk *chunk);
