/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "details/sp-remedies-private.h"

static SpRemedy
suggest_options (const char *text)
{
  return (SpRemedy){ text, _("Edit and Record Again…"), "win.edit" };
}

static SpRemedy
suggest_authorization (void)
{
  return (SpRemedy){ _("A recording with authorization sees this too."),
                        _("Record Again With Authorization…"), "win.record-authorized" };
}

static gboolean
mentions (const SpFinding *finding, const char *flag)
{
  return finding->remedy != NULL && strstr (finding->remedy, flag) != NULL;
}

static SpRemedy
remedy_for_names (const SpFinding *finding)
{
  const char *build = _("Build it with debug info and do not strip it, or locate its debug file.");
  const char *locate = _("Locate the build that was recorded, or its debug files.");

  if (!mentions (finding, "--debug-dir"))
    return (SpRemedy){ finding->remedy };

  return (SpRemedy){ mentions (finding, " -g ") ? build : locate, _("Locate Debug Files…"),
                                                                     "win.locate-debug-files" };
}

static SpRemedy
remedy_for_truncation (const SpFinding *finding)
{
  if (mentions (finding, "--unwind"))
    return suggest_options (
        _("Turn off Frame Pointers Only, or build everything with frame pointers."));
  if (mentions (finding, "--stack-size"))
    return suggest_options (_("Choose a larger Stack Copy, or build with frame pointers."));

  return (
      SpRemedy){ _("Build with frame pointers, so that deep stacks can be followed further.") };
}

SpRemedy
sp_remedy_for_finding (const SpFinding *finding, SpDocument *document)
{
  static const char *const own_formats[] = { "syscap", "store", NULL };

  if (finding->kind == SP_FINDING_KIND_UNNAMED)
    return remedy_for_names (finding);

  if (!g_strv_contains (own_formats, sp_document_get_format (document)))
    return (SpRemedy){ _("Another tool made this profile. A recording made here may do better."),
                          _("New Recording…"), "win.new-tab" };

  if (mentions (finding, "--authorize"))
    return suggest_authorization ();

  switch (finding->kind)
    {
    case SP_FINDING_KIND_LOST:
    case SP_FINDING_KIND_THROTTLED:
    case SP_FINDING_KIND_STOPS:
      return suggest_options (_("Take fewer samples per second."));
    case SP_FINDING_KIND_UNSAMPLED:
      return suggest_options (
          _("Take more samples per second, to catch short-lived threads and processes."));
    case SP_FINDING_KIND_FEW_SAMPLES:
      return suggest_options (_("Record more work, or take more samples per second."));
    case SP_FINDING_KIND_SHORT_WAITS:
      return suggest_options (_("Choose a smaller Stack Copy."));
    case SP_FINDING_KIND_TRUNCATED:
      return remedy_for_truncation (finding);
    default:
      return (SpRemedy){ finding->remedy };
    }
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
