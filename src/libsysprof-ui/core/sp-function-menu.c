/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-function-menu-private.h"
#include "core/sp-popup-layer-private.h"

typedef struct
{
  SpViewState *state;
  GWeakRef document;
  guint function;
  char *stack;
} Subject;

static void
subject_free (gpointer data)
{
  Subject *subject = data;

  g_weak_ref_clear (&subject->document);
  g_object_unref (subject->state);
  g_free (subject->stack);
  g_free (subject);
}

/* Returns NULL if the document was replaced while the menu was open. */
static const SpDocumentFunction *
get_function (Subject *subject)
{
  g_autoptr (SpDocument) document = g_weak_ref_get (&subject->document);

  if (document == NULL || document != sp_view_state_get_document (subject->state))
    return NULL;

  return sp_document_get_function (document, subject->function);
}

static void
filter (GSimpleAction *action, GVariant *kind, gpointer data)
{
  Subject *subject = data;

  if (get_function (subject) != NULL)
    sp_view_state_filter_function (subject->state, g_variant_get_int32 (kind), subject->function);
}

static void
hide_module (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  Subject *subject = data;
  const SpDocumentFunction *function = get_function (subject);
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (subject->state));

  if (function == NULL)
    return;

  sp_query_add_module (query, SP_FILTER_KIND_HIDE, sp_view_state_get_document (subject->state),
                       function->module);
  sp_view_state_set_function (subject->state, SP_NO_ID);
  sp_view_state_set_query (subject->state, query);
}

static void
show (GSimpleAction *action, GVariant *page, gpointer data)
{
  Subject *subject = data;

  sp_view_state_show_page (subject->state, g_variant_get_string (page, NULL));
}

static void
copy_name (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  Subject *subject = data;

  if (get_function (subject) != NULL)
    sp_view_state_copy (subject->state, get_function (subject)->name);
}

static void
copy_stack (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  Subject *subject = data;

  sp_view_state_copy (subject->state, subject->stack);
}

static GMenu *
add_section (GMenu *menu)
{
  g_autoptr (GMenu) section = g_menu_new ();

  g_menu_append_section (menu, NULL, G_MENU_MODEL (section));

  return section;
}

static void
add_filter_item (GMenu *section, const char *label, SpFilterKind kind)
{
  g_autofree char *action = g_strdup_printf ("menu.filter(%d)", kind);

  g_menu_append (section, label, action);
}

void
sp_function_menu_popup (SpViewState *state,
                        guint function,
                        const char *stack,
                        GtkWidget *widget,
                        double x,
                        double y)
{
  static const GActionEntry entries[] = {
    { "filter", filter, "i" },  { "hide-module", hide_module }, { "show", show, "s" },
    { "copy-name", copy_name }, { "copy-stack", copy_stack },
  };
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  g_autoptr (GMenu) menu = g_menu_new ();
  Subject *subject;
  GMenu *section;

  sp_view_state_set_function (state, function);
  if (sp_view_state_get_function (state) == SP_NO_ID)
    return;

  subject = g_new (Subject, 1);
  *subject = (Subject){ g_object_ref (state), .function = function, .stack = g_strdup (stack) };
  g_weak_ref_init (&subject->document, sp_view_state_get_document (state));
  g_object_set_data_full (G_OBJECT (actions), "subject", subject, subject_free);
  g_action_map_add_action_entries (G_ACTION_MAP (actions), entries, G_N_ELEMENTS (entries),
                                   subject);

  section = add_section (menu);
  add_filter_item (section, _("_Focus on Function"), SP_FILTER_KIND_FOCUS);
  add_filter_item (section, _("_Ignore Stacks With Function"), SP_FILTER_KIND_IGNORE);
  add_filter_item (section, _("_Hide Function"), SP_FILTER_KIND_HIDE);
  if (sp_document_get_module (sp_view_state_get_document (state), get_function (subject)->module)
          ->name[0] != '\0')
    g_menu_append (section, _("Hide Its _Module"), "menu.hide-module");

  section = add_section (menu);
  g_menu_append (section, _("Show _Source"), "menu.show::source");
  g_menu_append (section, _("Show C_allers and Callees"), "menu.show::functions");

  section = add_section (menu);
  g_menu_append (section, _("_Copy Name"), "menu.copy-name");
  if (stack != NULL)
    g_menu_append (section, _("Copy S_tack"), "menu.copy-stack");

  sp_popup_show_menu (widget, x, y, G_MENU_MODEL (menu), G_ACTION_GROUP (actions));
}
