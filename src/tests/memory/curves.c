/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "memory/curves.h"

#include <sysprof-capture.h>

#define MS G_GINT64_CONSTANT (1000000)

static void
write_curve (SpCaptureWriter *writer, gint64 start, const Curve *curve, guint64 base)
{
  const guint64 stack[] = { sp_capture_writer_add_jitmap (writer, "xmalloc"),
                            sp_capture_writer_add_jitmap (writer, curve->function),
                            sp_capture_writer_add_jitmap (writer, "main") };

  for (guint ms = 0, n_held = 0; ms < 1000; ms++)
    {
      while (n_held < curve->count (ms))
        sp_capture_writer_add_allocation (writer, start + ms * MS, 0, 10, 10, base + n_held++, 1024,
                                          stack, G_N_ELEMENTS (stack));
      while (n_held > curve->count (ms))
        sp_capture_writer_add_allocation (writer, start + ms * MS + 1, 0, 10, 10, base + --n_held,
                                          0, NULL, 0);
    }
}

SpDocument *
curves_load (const Curve *curves)
{
  SpCaptureWriter *writer = sp_capture_writer_new ("curves");
  gint64 start = sp_capture_current_time ();
  g_autoptr (GError) error = NULL;
  SpDocument *document;

  for (guint64 i = 0; curves[i].function != NULL; i++)
    write_curve (writer, start, &curves[i], (i + 1) << 32);
  sp_capture_writer_unref (writer);

  document = sp_document_new_from_file ("curves", NULL, NULL, NULL, NULL, &error);
  g_assert_no_error (error);
  return document;
}
