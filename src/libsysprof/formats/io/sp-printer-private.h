/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* Buffered output for exporters. Nothing depends on the locale. After an error, or once
 * cancelled, it discards what it is given, so callers check only to stop early.
 */
typedef struct
{
  GOutputStream *stream;
  GCancellable *cancellable;
  GString *buffer;
  GError *error;
} SpPrinter;

SpPrinter sp_printer_make (GOutputStream *stream, GCancellable *cancellable);
void sp_printer_clear (SpPrinter *self);

/* Writes what is buffered, and gives the first error. */
gboolean sp_printer_finish (SpPrinter *self, GError **error);

void sp_printer_write (SpPrinter *self, const void *data, gsize size);

static inline gboolean
sp_printer_failed (const SpPrinter *self)
{
  return self->error != NULL || g_cancellable_is_cancelled (self->cancellable);
}

/* Prints @format, in which these stand for arguments:
 *
 *   {s}  const char *, as it is        {u}  guint
 *   {j}  const char *, a JSON string   {i}  int
 *   {x}  const char *, as XML text     {l}  gint64
 *   {f}  double, to two decimals       {t}  gint64, divided by 1,000 exactly
 *   {g}  double, a JSON number of full precision
 *
 * Any other brace stands for itself. Strings are UTF-8.
 */
void sp_print (SpPrinter *self, const char *format, ...);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpPrinter, sp_printer_clear)
