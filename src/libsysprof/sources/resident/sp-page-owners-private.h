/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/tracking/sp-touch-private.h"
#include "sources/resident/sp-page-reader-private.h"

/* Which stack first touched each resident chunk of one process. Readings tell which pages came and
 * went, and the touches since the previous reading tell whose the new ones are.
 */
typedef struct _SpPageOwners SpPageOwners;

/* What stands in for a stack. */
typedef enum
{
  SP_NO_STACK_NOT_SAMPLED,
  SP_NO_STACK_EARLIER,
  SP_NO_STACK_FILES,
  SP_NO_STACK_RECORDER,
  SP_N_NO_STACKS,
} SpNoStack;

/* A row of the metric. */
typedef struct
{
  gint32 pid;
  gint64 time;
  SpTouch *touch; /* a reference, or NULL for @label */
  SpNoStack label;
  gint64 bytes;
} SpPageShare;

/* An empty array of SpPageShare. */
GArray *sp_page_shares_new (void);

/* The process has run its program since @time. What it has at its first reading is not its touches'
 * if it @was_running by then. It counts only the pages of its own while it @is_fork.
 */
SpPageOwners *sp_page_owners_new (gint32 pid, gint64 time, gboolean was_running, gboolean is_fork);
void sp_page_owners_free (SpPageOwners *self);

void sp_page_owners_exec (SpPageOwners *self, gint64 time);

/* Takes a reference. Touches may come before the readings that are older than they are. */
void sp_page_owners_add_touch (SpPageOwners *self, SpTouch *touch);

/* Drops the samples in the kernel from before @time, which no reading has needed. */
void sp_page_owners_forget (SpPageOwners *self, gint64 time);

/* Call this before sp_page_owners_update(). Returns by how much the process was larger than
 * sp_page_owners_get_size() at some time before @reading, if that is more than @reading shows.
 */
gint64 sp_page_owners_find_surge (SpPageOwners *self, const SpPageReading *reading);

/* @reading has chunks. */
void sp_page_owners_update (SpPageOwners *self, const SpPageReading *reading);

/* The resident bytes at the latest reading. */
gint64 sp_page_owners_get_size (const SpPageOwners *self);

/* The same with the pages that a fork shares with its parent, as the kernel counts them. */
gint64 sp_page_owners_get_whole_size (const SpPageOwners *self);

/* How large that may have become since, going by its touches. */
gint64 sp_page_owners_estimate_size (const SpPageOwners *self);

/* Adds shares that add up to its size and @surge. The touches up to @time divide @surge. */
void sp_page_owners_list (const SpPageOwners *self, gint64 surge, gint64 time, GArray *shares);
