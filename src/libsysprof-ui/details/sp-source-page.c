/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-waiting-private.h"
#include "core/sp-worker-private.h"
#include "details/sp-code-view-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"
#include "sp-compat-private.h"

#define N_LISTED 14
#define WIDTH_FOR_BOTH 1100

/* One function, annotated on another thread. */
typedef struct
{
  SpCallgraph *callgraph;
  SpSymbolOptions *options;
  guint function;

  SpAnnotation *annotation;
  GPtrArray *sources; /* an SpCode for each file */
  SpCode *assembly;
} Listing;

struct _SpSourcePage
{
  SpPage parent_instance;

  GtkStack *stack;
  GtkWidget *panes, *empty, *notice_box, *locate_button, *edit_button, *next_button;
  GtkLabel *notice, *cost;
  GtkMenuButton *function_button, *file_button;
  GtkToggleButton *source_toggle, *both_toggle, *assembly_toggle;
  SpCodeView *source, *assembly;

  SpWorker worker;
  Listing listing;
  guint file;
  GHashTable *moved_folders; /* maps a folder in the debug info to where the user found it */
};

G_DEFINE_FINAL_TYPE (SpSourcePage, sp_source_page, SP_TYPE_PAGE)

static void
listing_clear (Listing *self)
{
  g_clear_object (&self->callgraph);
  g_clear_object (&self->options);
  g_clear_object (&self->annotation);
  g_clear_pointer (&self->sources, g_ptr_array_unref);
  g_clear_pointer (&self->assembly, sp_code_unref);
}

static void
listing_free (gpointer data)
{
  listing_clear (data);
  g_free (data);
}

/* The hottest function that has source, provided it is near the top, or else the hottest that is
 * code at all. SP_NO_ID if there is none.
 */
static guint
find_hottest (SpCallgraph *callgraph)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  for (guint i = 0; i < MIN (n_costs, 5); i++)
    if (costs[i].self > costs[0].self / 4 &&
        sp_document_get_function (document, costs[i].id)->file != NULL)
      return costs[i].id;

  for (guint i = 0; i < n_costs; i++)
    if (sp_document_get_function (document, costs[i].id)->kind != SP_CODE_KIND_WAITING)
      return costs[i].id;

  return SP_NO_ID;
}

/* What to show while no function is selected. The stack of a wait ends in its cause, which has no
 * source, so there it is the user's function that waited.
 */
static guint
choose_function (SpCallgraph *callgraph, GCancellable *cancellable)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  g_autoptr (SpQuery) query = sp_query_copy (sp_callgraph_get_query (callgraph));
  g_autoptr (SpCallgraph) own = NULL;
  guint function;

  sp_query_set_own_code_only (query, TRUE);
  if (sp_metric_is_of_waits (sp_callgraph_get_metric (callgraph)->name))
    own = sp_callgraph_new (document, query, cancellable, NULL);

  function = own != NULL ? find_hottest (own) : SP_NO_ID;
  return function != SP_NO_ID && sp_document_is_own_function (document, function)
             ? function
             : find_hottest (callgraph);
}

static void
annotate (gpointer data, GCancellable *cancellable)
{
  Listing *self = data;
  SpUnit unit = sp_callgraph_get_metric (self->callgraph)->unit;
  const SpCost *cost;

  if (self->function == SP_NO_ID)
    self->function = choose_function (self->callgraph, cancellable);

  cost = sp_callgraph_lookup_cost (self->callgraph, SP_COST_KIND_FUNCTION, self->function);
  if (cost == NULL || (self->annotation = sp_annotation_new (
                           self->callgraph, self->function, self->options,
                           SP_ANNOTATION_FLAGS_DISASSEMBLE, cancellable, NULL)) == NULL)
    return;

  self->sources = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_code_unref);
  for (guint i = 0; i < sp_annotation_get_n_files (self->annotation); i++)
    g_ptr_array_add (self->sources, sp_code_new_for_file (self->annotation, i, cost->total, unit));
  self->assembly = sp_code_new_for_instructions (self->annotation, cost->total, unit);
}

static const SpAnnotatedFile *
get_file (SpSourcePage *self)
{
  SpAnnotation *annotation = self->listing.annotation;

  return annotation != NULL && self->file < sp_annotation_get_n_files (annotation)
             ? sp_annotation_get_file (annotation, self->file)
             : NULL;
}

/* Shows the source pane, the assembly pane or both. A pane that the user has hidden is shown anyway
 * while the other has nothing to show.
 */
static void
arrange (SpSourcePage *self)
{
  const SpAnnotatedFile *file = get_file (self);
  gboolean has_assembly = self->listing.assembly != NULL && self->listing.assembly->rows->len > 0;
  gboolean has_text = file != NULL && file->text != NULL;
  gboolean source =
      file != NULL &&
      (!has_assembly || (has_text && !gtk_toggle_button_get_active (self->assembly_toggle)));
  gboolean assembly =
      has_assembly && (!gtk_toggle_button_get_active (self->source_toggle) || !has_text);

  gtk_widget_set_visible (GTK_WIDGET (self->source), source);
  gtk_widget_set_visible (GTK_WIDGET (self->assembly), assembly);
  gtk_widget_set_visible (gtk_widget_get_parent (GTK_WIDGET (self->source_toggle)),
                          has_text && has_assembly);
  gtk_widget_set_visible (self->next_button, source || assembly);
  gtk_widget_set_visible (self->edit_button, has_text);
  gtk_widget_set_visible (self->locate_button, file != NULL && !has_text);
  gtk_widget_set_visible (self->notice_box,
                          (source || assembly) && gtk_label_get_label (self->notice)[0] != '\0');
  gtk_stack_set_visible_child (self->stack, source || assembly ? self->panes : self->empty);
}

static void
set_button_text (GtkMenuButton *button, const char *text, const char *tooltip)
{
  g_autofree char *line = sp_ui_format_line (text, 200);
  g_autofree char *tip = sp_ui_format_line (tooltip, 600);

  gtk_label_set_label (GTK_LABEL (gtk_menu_button_get_child (button)), line);
  gtk_widget_set_tooltip_text (GTK_WIDGET (button), tip);
}

/* Joins the notices, except for those about source files other than the one that is shown. */
static char *
join_notices (SpSourcePage *self)
{
  SpAnnotation *annotation = self->listing.annotation;
  GString *text = g_string_new (NULL);

  for (const char *const *notice = sp_annotation_get_notices (annotation); *notice != NULL;
       notice++)
    {
      g_autofree char *plain = sp_compat_reword_flags (*notice);
      g_autofree char *line = sp_ui_format_line (plain, 600);
      gboolean applies = TRUE;

      for (guint i = 0; i < sp_annotation_get_n_files (annotation); i++)
        applies =
            applies && (i == self->file ||
                        g_strcmp0 (*notice, sp_annotation_get_file (annotation, i)->problem) != 0);
      if (applies)
        g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", line);
    }
  return g_string_free (text, FALSE);
}

static void
show_file (SpSourcePage *self, guint index)
{
  g_autofree char *notices = NULL;
  const SpAnnotatedFile *file;

  self->file = index;
  notices = join_notices (self);
  gtk_label_set_label (self->notice, notices);
  sp_status_page_set_text (self->empty, _("No Source or Machine Code"), notices);
  if ((file = get_file (self)) != NULL)
    {
      g_autofree char *name = g_path_get_basename (file->path);

      set_button_text (self->file_button, name,
                       file->found_path != NULL ? file->found_path : file->path);
      sp_code_view_set_code (self->source, self->listing.sources->pdata[index], file->path);
    }
  arrange (self);
}

static void
on_moved (SpSourcePage *self, SpCodeView *view)
{
  const SpCodeRow *row = sp_code_view_get_row (view);
  guint32 link = row != NULL && self->listing.annotation != NULL ? row->link : SP_NO_ID;

  if (link != SP_NO_ID &&
      sp_annotation_get_line (self->listing.annotation, link)->file != self->file)
    show_file (self, sp_annotation_get_line (self->listing.annotation, link)->file);
  sp_code_view_show_link (self->source, link);
  sp_code_view_show_link (self->assembly, link);
}

static void
append_choice (GMenu *menu, const char *action, guint target, const char *name, double share)
{
  g_autofree char *percent = sp_ui_format_percent (share);
  g_autofree char *line = sp_ui_format_line (name, 70);
  g_autoptr (GString) label = g_string_new (NULL);
  g_autoptr (GMenuItem) item = NULL;

  /* Pad with figure spaces, which are as wide as a digit, so that the names line up. */
  for (glong i = g_utf8_strlen (percent, -1); i < 5; i++)
    g_string_append (label, "\u2007");
  g_string_append_printf (label, "%s   %s", percent, line);
  g_string_replace (label, "_", "__", 0);
  item = g_menu_item_new (label->str, NULL);
  g_menu_item_set_action_and_target (item, action, "u", target);
  g_menu_append_item (menu, item);
}

static void
fill_function_menu (GtkMenuButton *button, gpointer data)
{
  SpCallgraph *callgraph = sp_view_state_get_callgraph (sp_page_get_state (data));
  g_autoptr (GMenu) menu = g_menu_new ();
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  for (guint i = 0; i < MIN (n_costs, N_LISTED) && costs[i].self > 0; i++)
    {
      g_autofree char *name =
          sp_ui_format_function (sp_callgraph_get_document (callgraph), costs[i].id);

      append_choice (menu, "source.function", costs[i].id, name,
                     (double) costs[i].self / sp_callgraph_get_total (callgraph));
    }
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static void
fill_file_menu (GtkMenuButton *button, gpointer data)
{
  const Listing *listing = &SP_SOURCE_PAGE (data)->listing;
  g_autoptr (GMenu) menu = g_menu_new ();

  for (guint i = 0; i < MIN (listing->sources->len, N_LISTED); i++)
    {
      const SpAnnotatedFile *file = sp_annotation_get_file (listing->annotation, i);
      g_autofree char *name = g_path_get_basename (file->path);

      append_choice (menu, "source.file", i, name, (double) file->total / listing->assembly->whole);
    }
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static void
show_title (SpSourcePage *self)
{
  const Listing *listing = &self->listing;
  SpDocument *document = sp_callgraph_get_document (listing->callgraph);
  gboolean known = listing->function != SP_NO_ID;
  const SpCost *cost = known ? sp_callgraph_lookup_cost (listing->callgraph, SP_COST_KIND_FUNCTION,
                                                         listing->function)
                             : NULL;
  g_autofree char *name = known ? sp_ui_format_function (document, listing->function) : NULL;
  g_autofree char *amount = sp_ui_format_amount (sp_callgraph_get_metric (listing->callgraph)->unit,
                                                 cost != NULL ? cost->total : 0);
  g_autofree char *share = sp_ui_format_percent (
      cost != NULL ? (double) cost->total / sp_callgraph_get_total (listing->callgraph) : 0);
  /* Translators: such as "1,204 samples, 31.0% of all" */
  g_autofree char *text = g_strdup_printf (_("%s, %s of all"), amount, share);

  gtk_widget_set_visible (GTK_WIDGET (self->function_button), known);
  if (known)
    set_button_text (self->function_button, name,
                     sp_document_get_function (document, listing->function)->name);
  gtk_label_set_label (self->cost, text);
}

static void
annotated (gpointer owner, gpointer data)
{
  SpSourcePage *self = owner;
  Listing before = self->listing;

  self->listing = *(Listing *) data;
  *(Listing *) data = before;
  show_title (self);

  if (self->listing.annotation == NULL)
    {
      sp_status_page_set_text (self->empty, _("No Samples"),
                                               _("The filters leave none in this function."));
      arrange (self);
      return;
    }

  sp_code_view_set_code (self->assembly, self->listing.assembly, NULL);
  show_file (self, 0);
  on_moved (self, get_file (self) != NULL ? self->source : self->assembly);
}

static void
refresh (SpSourcePage *self)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  SpSymbolOptions *options = sp_view_state_get_symbol_options (state);
  Listing listing = { g_object_ref (sp_view_state_get_callgraph (state)),
                      options != NULL ? sp_symbol_options_copy (options) : sp_symbol_options_new (),
                      sp_view_state_get_function (state) };
  GHashTableIter iter;
  gpointer from, to;

  g_hash_table_iter_init (&iter, self->moved_folders);
  while (g_hash_table_iter_next (&iter, &from, &to))
    sp_symbol_options_add_source_map (listing.options, from, to);
  sp_worker_start (&self->worker, state, annotate, annotated, self,
                   g_memdup2 (&listing, sizeof listing), listing_free);
}

static void
sp_source_page_update (SpPage *page, SpChange changes)
{
  SpSourcePage *self = SP_SOURCE_PAGE (page);

  if (self->listing.callgraph == NULL &&
      gtk_widget_get_width (GTK_WIDGET (gtk_widget_get_root (GTK_WIDGET (self)))) >= WIDTH_FOR_BOTH)
    gtk_toggle_button_set_active (self->both_toggle, TRUE);
  if (changes & SP_CHANGE_DOCUMENT)
    gtk_menu_button_popdown (self->function_button);
  if (changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_FUNCTION))
    refresh (self);
}

/* Remembers where the user found a source file. The path components that the old and the new path
 * both end in are dropped, so that the mapping also finds the other files of the tree.
 */
static void
on_located (GtkWidget *widget, GListModel *files, gpointer data)
{
  SpSourcePage *self = SP_SOURCE_PAGE (widget);
  g_autoptr (GFile) file = files != NULL ? g_list_model_get_item (files, 0) : NULL;
  g_autofree char *to = file != NULL ? g_file_get_path (file) : NULL;
  g_autofree char *from = get_file (self) != NULL ? g_strdup (get_file (self)->path) : NULL;
  char *from_slash, *to_slash;

  if (to == NULL || from == NULL)
    return;

  while ((from_slash = strrchr (from, '/')) != NULL && from_slash > from &&
         (to_slash = strrchr (to, '/')) > to && g_str_equal (from_slash, to_slash))
    *from_slash = *to_slash = '\0';
  g_hash_table_insert (self->moved_folders, g_steal_pointer (&from), g_steal_pointer (&to));
  refresh (self);
}

static void
locate (SpSourcePage *self)
{
  sp_compat_choose (GTK_WIDGET (self),
                    &(SpChooseRequest){ SP_CHOOSE_FILE, _("Locate the Source File") }, on_located,
                                        NULL);
}

static void
edit (SpSourcePage *self)
{
  const SpCodeRow *row = sp_code_view_get_row (self->source);

  if (get_file (self) != NULL && get_file (self)->found_path != NULL)
    sp_view_state_open_source (sp_page_get_state (SP_PAGE (self)), get_file (self)->found_path,
                               row != NULL ? MAX (row->number, 1) : 1);
}

static void
go_to_next_hot (SpSourcePage *self)
{
  gboolean in_assembly = gtk_widget_get_focus_child (self->panes) != NULL &&
                         gtk_widget_get_focus_child (GTK_WIDGET (self->assembly)) != NULL;

  sp_code_view_go_to_next_hot (in_assembly || !gtk_widget_get_visible (GTK_WIDGET (self->source))
                                   ? self->assembly
                                   : self->source);
}

static void
on_action (GtkWidget *widget, const char *name, GVariant *target)
{
  SpSourcePage *self = SP_SOURCE_PAGE (widget);

  if (g_str_equal (name, "source.edit"))
    edit (self);
  else if (g_str_equal (name, "source.next-hot"))
    go_to_next_hot (self);
  else if (g_str_equal (name, "source.function"))
    sp_view_state_set_function (sp_page_get_state (SP_PAGE (self)), g_variant_get_uint32 (target));
  else if (self->listing.annotation != NULL)
    show_file (self, g_variant_get_uint32 (target));
}

static gboolean
has_data (SpPage *page)
{
  return sp_page_has_stacks (page) &&
         !g_str_equal (
             sp_document_get_format (sp_view_state_get_document (sp_page_get_state (page))),
             "folded");
}

static GtkMenuButton *
chooser_new (SpSourcePage *self, GtkMenuButtonCreatePopupFunc fill, GtkArrowType direction)
{
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 60, NULL);
  GtkMenuButton *button = sp_compat_name (
      g_object_new (GTK_TYPE_MENU_BUTTON, "child", label, "always-show-arrow", TRUE, "has-frame",
                    FALSE, "direction", direction, "valign", GTK_ALIGN_CENTER, NULL),
      _("Function"));

  gtk_menu_button_set_create_popup_func (button, fill, self, NULL);
  return button;
}

static GtkToggleButton *
add_toggle (SpSourcePage *self, GtkWidget *box, const char *label, gboolean active)
{
  GtkToggleButton *toggle = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", label, "active", active,
                                          "group", self->source_toggle, NULL);

  g_signal_connect_swapped (toggle, "toggled", G_CALLBACK (arrange), self);
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (toggle));
  return toggle;
}

static GtkWidget *
create_bar (SpSourcePage *self)
{
  GtkWidget *bar = sp_page_bar_new ();
  GtkWidget *toggles = g_object_new (GTK_TYPE_BOX, "valign", GTK_ALIGN_CENTER, NULL);

  self->function_button = chooser_new (self, fill_function_menu, GTK_ARROW_UP);
  self->cost = GTK_LABEL (sp_label_new ("", "hint numeric", FALSE));
  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->function_button));
  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->cost));
  self->next_button = sp_page_bar_add_button (
      bar, _("Next Hot Line"), _("Go to the line that is next in cost (F8)"),
                                   G_CALLBACK (go_to_next_hot), self);
  self->edit_button = sp_page_bar_add_button (
      bar, _("Open in Editor"), _("Open the file at the selected line (Ctrl+E)"),
                                    G_CALLBACK (edit), self);
  gtk_widget_set_focus_on_click (self->next_button, FALSE);

  gtk_widget_add_css_class (toggles, "segmented");
  self->source_toggle = add_toggle (self, toggles, _("Source"), TRUE);
  self->both_toggle = add_toggle (self, toggles, _("Both"), FALSE);
  self->assembly_toggle = add_toggle (self, toggles, _("Assembly"), FALSE);
  gtk_box_append (GTK_BOX (bar), toggles);
  return bar;
}

static void
sp_source_page_init (SpSourcePage *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

  self->moved_folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  self->notice_box = g_object_new (GTK_TYPE_BOX, "spacing", 12, "visible", FALSE, "css-classes",
                                   (const char *[]){ "page-notice", NULL }, NULL);
  self->notice = GTK_LABEL (sp_label_new ("", "", TRUE));
  g_object_set (self->notice, "lines", 2, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  gtk_box_append (GTK_BOX (self->notice_box), GTK_WIDGET (self->notice));
  self->locate_button = sp_page_bar_add_button (
      self->notice_box, _("Locate…"), _("Show where the file is now"), G_CALLBACK (locate), self);

  self->source = SP_CODE_VIEW (sp_code_view_new (_("Source code")));
  self->assembly = SP_CODE_VIEW (sp_code_view_new (_("Disassembly")));
  self->file_button = chooser_new (self, fill_file_menu, GTK_ARROW_DOWN);
  sp_code_view_append (self->source, GTK_WIDGET (self->file_button));
  sp_code_view_append (self->assembly,
                       sp_label_new (_("Disassembly"), "caption-heading dim-label", FALSE));
  g_signal_connect_swapped (self->source, "moved", G_CALLBACK (on_moved), self);
  g_signal_connect_swapped (self->assembly, "moved", G_CALLBACK (on_moved), self);

  self->panes = sp_compat_name (g_object_new (GTK_TYPE_PANED, "start-child", self->source,
                                              "end-child", self->assembly, "shrink-start-child",
                                              FALSE, "shrink-end-child", FALSE, NULL),
                                _("Divider"));
  self->empty =
      g_object_new (ADW_TYPE_STATUS_PAGE, "css-classes", (const char *[]){ "compact", NULL }, NULL);
  self->stack = g_object_new (GTK_TYPE_STACK, "vexpand", TRUE, NULL);
  gtk_stack_add_child (self->stack, self->empty);
  gtk_stack_add_child (self->stack, self->panes);

  gtk_box_append (GTK_BOX (box), self->notice_box);
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->stack));
  gtk_box_append (GTK_BOX (box), create_bar (self));
  adw_bin_set_child (ADW_BIN (self), box);
}

static void
sp_source_page_dispose (GObject *object)
{
  SpSourcePage *self = SP_SOURCE_PAGE (object);

  sp_worker_cancel (&self->worker);
  listing_clear (&self->listing);
  g_clear_pointer (&self->moved_folders, g_hash_table_unref);
  G_OBJECT_CLASS (sp_source_page_parent_class)->dispose (object);
}

static void
sp_source_page_class_init (SpSourcePageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_source_page_dispose;
  page_class->name = "source";
  page_class->title = N_ ("Source");
  page_class->has_data = has_data;
  page_class->update = sp_source_page_update;

  gtk_widget_class_install_action (widget_class, "source.edit", NULL, on_action);
  gtk_widget_class_install_action (widget_class, "source.next-hot", NULL, on_action);
  gtk_widget_class_install_action (widget_class, "source.function", "u", on_action);
  gtk_widget_class_install_action (widget_class, "source.file", "u", on_action);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_e, GDK_CONTROL_MASK, "source.edit",
                                       NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_F8, 0, "source.next-hot", NULL);
}
