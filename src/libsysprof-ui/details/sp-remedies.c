/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "details/sp-remedies-private.h"

static SpRemedy
suggest_options (const char *text)
{
  return (SpRemedy){ text, { { _("Edit and Record Again…"), "win.edit" } } };
}

static SpRemedy
suggest_authorization (const char *text)
{
  return (SpRemedy){ text,
                     { { _("Record Again With Authorization…"), "win.record-authorized" } } };
}

static SpRemedy
remedy_for_names (const SpFinding *finding)
{
  const SpRemedyButton locate = { _("Locate Debug Files…"), "win.locate-debug-files" };
  const SpRemedyButton download = { _("Download Debug Info…"), "win.download-debug-info",
                                       finding->server };

  if (finding->remedy_kind == SP_REMEDY_KIND_DEBUG_SYMBOLS)
    return (SpRemedy){ _("Download the names, or install the debug symbols of %s."),
                          { download, locate }, finding->packages };
  if (finding->remedy_kind == SP_REMEDY_KIND_REBUILD)
    return (SpRemedy){ _("Build it with debug info and do not strip it, or locate its debug file."), { locate } };
  if (finding->remedy_kind == SP_REMEDY_KIND_LOCATE)
    return (SpRemedy){ _("Locate the build that was recorded, or its debug files."), { locate } };
  if (finding->remedy_kind == SP_REMEDY_KIND_AUTHORIZE)
    return suggest_authorization (_("A recording with authorization has these names."));

  return (SpRemedy){ finding->remedy };
}

static SpRemedy
remedy_for_truncation (const SpFinding *finding)
{
  if (finding->remedy_kind == SP_REMEDY_KIND_UNWIND)
    return suggest_options (
        _("Turn off Frame Pointers Only, or build everything with frame pointers."));
  if (finding->remedy_kind == SP_REMEDY_KIND_STACK_SIZE)
    return suggest_options (_("Choose a larger Stack Copy, or build with frame pointers."));

  return (
      SpRemedy){ _("Build with frame pointers, so that deep stacks can be followed further.") };
}

SpRemedy
sp_remedy_for_finding (const SpFinding *finding, SpDocument *document)
{
  static const char *const own_formats[] = { "syscap", "store", NULL };

  if (finding->variable != NULL)
    return (SpRemedy){
      _("The runtime can tell names and callers, if its environment asks for that."),
         { { _("Record Again With a Perf Map…"), "win.edit-with-variable", finding->variable } } };
  if (finding->remedy_kind == SP_REMEDY_KIND_PERF_MAP)
    return suggest_options (finding->remedy);
  if (finding->kind == SP_FINDING_KIND_UNNAMED)
    return remedy_for_names (finding);

  if (!g_strv_contains (own_formats, sp_document_get_format (document)))
    return (SpRemedy){ _("Another tool made this profile. A recording made here may do better."),
                          { { _("New Recording…"), "win.new-tab" } } };

  if (finding->remedy_kind == SP_REMEDY_KIND_AUTHORIZE)
    return suggest_authorization (_("A recording with authorization sees this too."));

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

/* A notice says its remedy itself. One in backticks is a change to the command. */
SpRemedy
sp_remedy_for_notice (const char *notice)
{
  if (strstr (notice, "--authorize") != NULL)
    return suggest_authorization (NULL);

  return strstr (notice, "with `") != NULL ? suggest_options (NULL) : (SpRemedy){ NULL };
}

char *
sp_remedy_dup_text (const SpRemedy *remedy)
{
  GString *text;

  if (remedy->text == NULL)
    return NULL;

  text = g_string_new (remedy->text);
  if (remedy->subject != NULL)
    g_string_replace (text, "%s", remedy->subject, 1);
  return g_string_free (text, FALSE);
}

GtkWidget *
sp_remedy_create_buttons (const SpRemedy *remedy)
{
  GtkWidget *box;

  if (remedy->buttons[0].label == NULL)
    return NULL;

  box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  for (guint i = 0; i < G_N_ELEMENTS (remedy->buttons) && remedy->buttons[i].label != NULL; i++)
    {
      const SpRemedyButton *offer = &remedy->buttons[i];
      GtkWidget *button =
          g_object_new (GTK_TYPE_BUTTON, "label", offer->label, "margin-top", 4, NULL);

      if (offer->target != NULL)
        gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "s", offer->target);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (button), offer->action);
      g_object_bind_property (button, "sensitive", button, "visible", G_BINDING_SYNC_CREATE);
      gtk_box_append (GTK_BOX (box), button);
    }

  return box;
}
