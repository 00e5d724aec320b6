/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>
#include <sysprof.h>

G_BEGIN_DECLS

/* What would help against a finding, without the flags of sysprof-cli. */
typedef struct
{
  const char *text;   /* nullable */
  const char *label;  /* of a button, or NULL */
  const char *action; /* of the window */
} SpRemedy;

SpRemedy sp_remedy_for_finding (const SpFinding *finding, SpDocument *document);

/* It is shown only while the window has the action, and has enabled it. */
GtkWidget *sp_remedy_create_button (const SpRemedy *remedy);

G_END_DECLS
