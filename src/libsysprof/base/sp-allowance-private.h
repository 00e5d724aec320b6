/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Bounds the cost of work that a target can ask for at any rate. The allowance grows by one for
 * each @price nanoseconds, up to @limit.
 */
typedef struct
{
  gint64 price;
  gint64 limit;
  gint64 empty_at; /* the time at which it was, or will be, zero */
} SpAllowance;

/* It is negative after more was spent than there was. */
static inline gint64
sp_allowance_get (const SpAllowance *self, gint64 now)
{
  return MIN ((now - self->empty_at) / self->price, self->limit);
}

static inline void
sp_allowance_spend (SpAllowance *self, gint64 now, gint64 amount)
{
  self->empty_at = MAX (self->empty_at, now - self->limit * self->price) + amount * self->price;
}

/* A full one. */
static inline SpAllowance
sp_allowance_make (gint64 price, gint64 limit)
{
  return (SpAllowance){ price, limit, -limit * price };
}
