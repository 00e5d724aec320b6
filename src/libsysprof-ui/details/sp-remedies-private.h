/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>
#include <sysprof.h>

G_BEGIN_DECLS

typedef struct
{
  const char *label;
  const char *action; /* of the window */
  const char *target; /* nullable */
} SpRemedyButton;

/* What would help against a finding, without the flags of sysprof-cli. */
typedef struct
{
  const char *text;          /* nullable */
  SpRemedyButton buttons[2]; /* those with a label */
  const char *subject;       /* nullable; it takes the place of "%s" in @text */
} SpRemedy;

SpRemedy sp_remedy_for_finding (const SpFinding *finding, SpDocument *document);
SpRemedy sp_remedy_for_notice (const char *notice);

/* NULL if there is none. */
char *sp_remedy_dup_text (const SpRemedy *remedy);

/* NULL if there are none. Each is shown only while the window has its action, and has enabled it.
 */
GtkWidget *sp_remedy_create_buttons (const SpRemedy *remedy);

G_END_DECLS
