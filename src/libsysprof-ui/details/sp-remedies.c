/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "details/sp-remedies-private.h"

#define EDIT N_ ("Edit and Record Again…"), "win.edit"
#define LOCATE N_ ("Locate Debug Files…"), "win.locate-debug-files"

/* The first flag that the library's remedy mentions decides. */
/* clang-format off */
static const struct
{
  const char *flag;
  SpRemedy remedy;
} remedies[] = {
  { "--authorize", { N_ ("A recording with authorization sees this too."), N_ ("Record Again With Authorization…"), "win.record-authorized" } },
  { "point --debug-dir", { N_ ("Build it with debug info and do not strip it, or locate its debug file."), LOCATE } },
  { "--debug-dir", { N_ ("Locate the build that was recorded, or its debug files."), LOCATE } },
  { "--unwind", { N_ ("Turn off Frame Pointers Only, or build everything with frame pointers."), EDIT } },
  { " -F", { N_ ("Take fewer samples per second."), EDIT } },
  { "smaller --stack-size", { N_ ("Choose a smaller Stack Copy."), EDIT } },
  { "--stack-size", { N_ ("Choose a larger Stack Copy, or build with frame pointers."), EDIT } },
  { "--period", { N_ ("Record more work, or take more samples per second."), EDIT } },
};
/* clang-format on */

SpRemedy
sp_remedy_for_finding (const SpFinding *finding, SpDocument *document)
{
  /* The flags for recording another perf.data are perf's, and the user needs them. */
  gboolean is_of_perf = g_str_equal (sp_document_get_format (document), "perf") &&
                        finding->kind != SP_FINDING_KIND_UNNAMED;

  for (guint i = 0; finding->remedy != NULL && !is_of_perf && i < G_N_ELEMENTS (remedies); i++)
    if (strstr (finding->remedy, remedies[i].flag) != NULL)
      return (SpRemedy){ _(remedies[i].remedy.text), _(remedies[i].remedy.label),
                                                         remedies[i].remedy.action };

  return (SpRemedy){ finding->remedy };
}

GtkWidget *
sp_remedy_create_button (const SpRemedy *remedy)
{
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label", remedy->label, "action-name", remedy->action,
                    "halign", GTK_ALIGN_START, "margin-top", 4, NULL);

  g_object_bind_property (button, "sensitive", button, "visible", G_BINDING_SYNC_CREATE);
  return button;
}
