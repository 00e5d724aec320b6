/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "config-paths.h"
#include "core/sp-popup-layer-private.h"
#include "sp-compat-private.h"
#include "sp-pages-private.h"
#include "sp-profile-view-private.h"
#include "sp-ui-resources.h"
#include "timeline/sp-state-legend-private.h"

/* The timeline's share of the height, until the user moves the divider. */
#define TIMELINE_SHARE 0.2
#define SPINNER_DELAY_MS 250
#define NOTICE_SECONDS 2
#define WAIT_PAGE "wait"

enum
{
  PROP_DOCUMENT = 1,
  PROP_BASELINE,
  PROP_QUERY,
  PROP_PAGE,
  PROP_BUSY,
  PROP_SHOW_TIMELINE,
  N_PROPS
};
enum
{
  OPEN_SOURCE,
  CHOOSE_BASELINE,
  N_SIGNALS
};

static GParamSpec *properties[N_PROPS];
static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (SpProfileView, sp_profile_view, GTK_TYPE_WIDGET)

static void
notify (SpProfileView *self, guint property)
{
  g_object_notify_by_pspec (G_OBJECT (self), properties[property]);
}

static gboolean
is_on_offer (GtkWidget *page)
{
  return page != NULL && gtk_widget_get_visible (page);
}

/* Shows the wanted page, or else the first page that has data. The stack's last child is shown if
 * there is none.
 */
static void
choose_page (SpProfileView *self)
{
  const char *name = self->shows_wait ? WAIT_PAGE : self->wanted_page;
  GtkWidget *page = name != NULL ? gtk_stack_get_child_by_name (self->stack, name) : NULL;

  if (!is_on_offer (page))
    for (page = gtk_widget_get_first_child (GTK_WIDGET (self->stack));
         page != NULL && !is_on_offer (page);)
      page = gtk_widget_get_next_sibling (page);

  if (SP_IS_PAGE (page))
    gtk_widget_set_visible (adw_bin_get_child (ADW_BIN (page)), TRUE);
  if (page != NULL)
    gtk_stack_set_visible_child (self->stack, page);
}

static void
offer_pages (SpProfileView *self)
{
  gboolean has_document = sp_view_state_get_document (self->state) != NULL;
  GtkWidget *unwanted = NULL;
  gboolean any = FALSE;

  for (GtkWidget *page = gtk_widget_get_first_child (GTK_WIDGET (self->stack)); page != NULL;
       page = gtk_widget_get_next_sibling (page))
    {
      gboolean offered = SP_IS_PAGE (page)
                             ? has_document && SP_PAGE_GET_CLASS (page)->has_data (SP_PAGE (page))
                             : !any;

      any |= offered;
      if (page == gtk_stack_get_visible_child (self->stack) && !offered)
        unwanted = page;
      else
        gtk_widget_set_visible (page, offered);
    }

  /* Hide the current page last. Otherwise the stack could switch to another page that is about to
   * be hidden too.
   */
  if (unwanted != NULL)
    gtk_widget_set_visible (unwanted, FALSE);
  choose_page (self);
}

/* The page of a wait comes and goes by itself. The focus follows, or the view's keys would stop
 * working.
 */
static void
wait_changed (SpProfileView *self)
{
  gboolean showed_wait = self->shows_wait;
  gboolean had_focus =
      (gtk_widget_get_state_flags (GTK_WIDGET (self->stack)) & GTK_STATE_FLAG_FOCUS_WITHIN) != 0;

  self->shows_wait = sp_view_state_get_wait (self->state) >= 0;
  offer_pages (self);
  if (had_focus && self->shows_wait != showed_wait)
    gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
page_changed (SpProfileView *self)
{
  sp_page_switcher_set_current (self->switcher, sp_profile_view_get_page (self));
  if (self->timeline != NULL)
    sp_timeline_set_follows_selection (
        self->timeline, g_strcmp0 (sp_profile_view_get_page (self), "flame-chart") == 0);
  notify (self, PROP_PAGE);
}

static void
timeline_changed (SpProfileView *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self->timeline_area),
                          self->show_timeline &&
                              sp_timeline_get_ideal_height (self->timeline, G_MAXINT) > 0);
  gtk_widget_queue_resize (GTK_WIDGET (self));
  sp_profile_actions_update (self, 0);
}

static void
state_changed (SpProfileView *self, SpChange changes)
{
  if (changes & SP_CHANGE_WAIT)
    wait_changed (self);
  else if (changes & (SP_CHANGE_DOCUMENT | SP_CHANGE_BASELINE))
    offer_pages (self);
  sp_profile_actions_update (self, changes);
  if (changes & SP_CHANGE_QUERY)
    notify (self, PROP_QUERY);
}

static void
set_spinning (SpProfileView *self, gboolean spinning)
{
  gtk_spinner_set_spinning (GTK_SPINNER (self->spinner), spinning);
  gtk_widget_set_opacity (self->spinner, spinning);
}

static void
start_spinner (gpointer data)
{
  SP_PROFILE_VIEW (data)->spinner_source = 0;
  set_spinning (data, TRUE);
}

static void
busy_changed (SpProfileView *self)
{
  g_clear_handle_id (&self->spinner_source, g_source_remove);
  if (sp_view_state_get_busy (self->state))
    self->spinner_source = g_timeout_add_once (SPINNER_DELAY_MS, start_spinner, self);
  else
    set_spinning (self, FALSE);

  notify (self, PROP_BUSY);
}

/* A page's graph or table comes before the buttons around it. */
static gboolean
focus_content (GtkWidget *widget)
{
  if (SP_IS_CANVAS (widget))
    return gtk_widget_grab_focus (widget);

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (gtk_widget_get_visible (child) && gtk_widget_get_child_visible (child) &&
        focus_content (child))
      return TRUE;
  return FALSE;
}

static void
show_page (SpProfileView *self, const char *name)
{
  sp_profile_view_set_page (self, name);
  if (!focus_content (gtk_stack_get_visible_child (self->stack)))
    gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
open_source (SpProfileView *self, const char *path, guint line)
{
  g_signal_emit (self, signals[OPEN_SOURCE], 0, path, line);
}

static void
choose_baseline (SpProfileView *self)
{
  g_signal_emit (self, signals[CHOOSE_BASELINE], 0);
}

static void
show_notice (SpProfileView *self, const char *text)
{
  AdwToast *toast = sp_compat_toast_new (text);

  adw_toast_set_timeout (toast, NOTICE_SECONDS + g_utf8_strlen (text, -1) / 15);
  adw_toast_overlay_add_toast (self->toasts, toast);
}

static void
divider_moved (SpProfileView *self)
{
  self->user_moved_divider |= !self->allocating;
}

static void
redraw_all (GtkWidget *widget)
{
  gtk_widget_queue_resize (widget);
  gtk_widget_queue_draw (widget);
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    redraw_all (child);
}

GtkWidget *
sp_profile_view_new (void)
{
  return g_object_new (SP_TYPE_PROFILE_VIEW, NULL);
}

void
sp_profile_view_set_document (SpProfileView *self, SpDocument *document)
{
  g_return_if_fail (SP_IS_PROFILE_VIEW (self));
  g_return_if_fail (document == NULL || SP_IS_DOCUMENT (document));

  if (document == sp_profile_view_get_document (self))
    return;

  sp_view_state_set_document (self->state, document);
  notify (self, PROP_DOCUMENT);
}

SpDocument *
sp_profile_view_get_document (SpProfileView *self)
{
  g_return_val_if_fail (SP_IS_PROFILE_VIEW (self), NULL);

  return sp_view_state_get_next_document (self->state);
}

void
sp_profile_view_set_baseline (SpProfileView *self, SpDocument *baseline, const char *name)
{
  g_return_if_fail (SP_IS_PROFILE_VIEW (self));
  g_return_if_fail (baseline == NULL || SP_IS_DOCUMENT (baseline));

  sp_view_state_set_baseline (self->state, baseline, name);
  notify (self, PROP_BASELINE);
}

SpDocument *
sp_profile_view_get_baseline (SpProfileView *self)
{
  g_return_val_if_fail (SP_IS_PROFILE_VIEW (self), NULL);

  return sp_view_state_get_baseline (self->state);
}

void
sp_profile_view_add_runs (SpProfileView *self, SpDiffSide side, SpDocument *runs)
{
  g_return_if_fail (SP_IS_PROFILE_VIEW (self));
  g_return_if_fail (side <= SP_DIFF_SIDE_AFTER);
  g_return_if_fail (SP_IS_DOCUMENT (runs));

  sp_view_state_add_runs (self->state, side, runs);
}

void
sp_profile_view_set_symbol_options (SpProfileView *self, SpSymbolOptions *options)
{
  g_return_if_fail (SP_IS_PROFILE_VIEW (self));
  g_return_if_fail (options == NULL || SP_IS_SYMBOL_OPTIONS (options));

  sp_view_state_set_symbol_options (self->state, options);
}

void
sp_profile_view_set_query (SpProfileView *self, const SpQuery *query)
{
  g_return_if_fail (SP_IS_PROFILE_VIEW (self));
  g_return_if_fail (query != NULL);
  g_return_if_fail (sp_profile_view_get_document (self) != NULL);

  sp_view_state_set_next_query (self->state, query);
}

const SpQuery *
sp_profile_view_get_query (SpProfileView *self)
{
  g_return_val_if_fail (SP_IS_PROFILE_VIEW (self), NULL);

  return sp_view_state_get_next_query (self->state);
}

void
sp_profile_view_set_page (SpProfileView *self, const char *name)
{
  g_return_if_fail (SP_IS_PROFILE_VIEW (self));

  if (g_strcmp0 (name, WAIT_PAGE) == 0)
    self->shows_wait = sp_view_state_get_wait (self->state) >= 0;
  else
    {
      char *copy = g_strdup (name);

      g_free (self->wanted_page);
      self->wanted_page = copy;
      self->shows_wait = FALSE;
    }

  choose_page (self);
}

const char *
sp_profile_view_get_page (SpProfileView *self)
{
  g_return_val_if_fail (SP_IS_PROFILE_VIEW (self), NULL);

  return gtk_stack_get_visible_child_name (self->stack);
}

gboolean
sp_profile_view_get_busy (SpProfileView *self)
{
  g_return_val_if_fail (SP_IS_PROFILE_VIEW (self), FALSE);

  return sp_view_state_get_busy (self->state);
}

static gboolean
sp_profile_view_grab_focus (GtkWidget *widget)
{
  SpProfileView *self = SP_PROFILE_VIEW (widget);
  GtkWidget *page = gtk_stack_get_visible_child (self->stack);
  GtkWidget *focus = gtk_widget_get_root (widget) != NULL
                         ? gtk_root_get_focus (gtk_widget_get_root (widget))
                         : NULL;

  if (page == NULL || gtk_widget_get_root (widget) == NULL)
    return FALSE;

  /* The view's shortcuts work only while the focus is inside it, so any of its widgets will do. */
  return (focus != NULL && gtk_widget_is_ancestor (focus, page)) || focus_content (page) ||
         gtk_widget_child_focus (page, GTK_DIR_TAB_FORWARD) ||
         gtk_widget_child_focus (GTK_WIDGET (self->switcher), GTK_DIR_TAB_FORWARD);
}

static void
sp_profile_view_measure (GtkWidget *widget,
                         GtkOrientation orientation,
                         int for_size,
                         int *minimum,
                         int *natural,
                         int *minimum_baseline,
                         int *natural_baseline)
{
  gtk_widget_measure (SP_PROFILE_VIEW (widget)->layer, orientation, for_size, minimum, natural,
                      NULL, NULL);
}

static void
sp_profile_view_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpProfileView *self = SP_PROFILE_VIEW (widget);
  int ideal = sp_timeline_get_ideal_height (self->timeline, height * TIMELINE_SHARE);
  int legend_height = 0;

  if (gtk_widget_get_visible (self->legend))
    gtk_widget_measure (self->legend, GTK_ORIENTATION_VERTICAL, -1, NULL, &legend_height, NULL,
                        NULL);
  ideal += legend_height;

  self->allocating = TRUE;
  if (!self->user_moved_divider && ideal != gtk_paned_get_position (self->paned))
    gtk_paned_set_position (self->paned, ideal);
  gtk_widget_measure (self->layer, GTK_ORIENTATION_VERTICAL, width, NULL, NULL, NULL, NULL);
  gtk_widget_allocate (self->layer, width, height, -1, NULL);
  self->allocating = FALSE;
}

static void
sp_profile_view_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  SpProfileView *self = SP_PROFILE_VIEW (object);

  switch (id)
    {
    case PROP_DOCUMENT:
      g_value_set_object (value, sp_profile_view_get_document (self));
      break;
    case PROP_BASELINE:
      g_value_set_object (value, sp_profile_view_get_baseline (self));
      break;
    case PROP_QUERY:
      g_value_set_boxed (value, sp_profile_view_get_query (self));
      break;
    case PROP_PAGE:
      g_value_set_string (value, sp_profile_view_get_page (self));
      break;
    case PROP_BUSY:
      g_value_set_boolean (value, sp_profile_view_get_busy (self));
      break;
    case PROP_SHOW_TIMELINE:
      g_value_set_boolean (value, self->show_timeline);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_profile_view_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SpProfileView *self = SP_PROFILE_VIEW (object);

  switch (id)
    {
    case PROP_DOCUMENT:
      sp_profile_view_set_document (self, g_value_get_object (value));
      break;
    case PROP_BASELINE:
      sp_profile_view_set_baseline (self, g_value_get_object (value), NULL);
      break;
    case PROP_QUERY:
      sp_profile_view_set_query (self, g_value_get_boxed (value));
      break;
    case PROP_PAGE:
      sp_profile_view_set_page (self, g_value_get_string (value));
      break;
    case PROP_SHOW_TIMELINE:
      self->show_timeline = g_value_get_boolean (value);
      timeline_changed (self);
      notify (self, PROP_SHOW_TIMELINE);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_profile_view_dispose (GObject *object)
{
  SpProfileView *self = SP_PROFILE_VIEW (object);

  if (self->layer != NULL)
    {
      /* Cancels the state's work and disconnects all that listen to it. */
      g_object_run_dispose (G_OBJECT (self->state));
      g_signal_handlers_disconnect_by_data (self->stack, self);
      g_signal_handlers_disconnect_by_data (self->timeline, self);
      g_clear_handle_id (&self->spinner_source, g_source_remove);
      gtk_widget_insert_action_group (GTK_WIDGET (self), "profile", NULL);
      sp_canvas_destroy (SP_CANVAS (self->timeline));
      gtk_widget_dispose_template (GTK_WIDGET (self), SP_TYPE_PROFILE_VIEW);
      sp_view_state_set_document (self->state, NULL);
      sp_view_state_set_baseline (self->state, NULL, NULL);
    }

  G_OBJECT_CLASS (sp_profile_view_parent_class)->dispose (object);
}

static void
sp_profile_view_finalize (GObject *object)
{
  SpProfileView *self = SP_PROFILE_VIEW (object);

  g_object_unref (self->state);
  g_object_unref (self->actions);
  g_free (self->wanted_page);

  G_OBJECT_CLASS (sp_profile_view_parent_class)->finalize (object);
}

static void
install_properties (GObjectClass *object_class)
{
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS;

  properties[PROP_DOCUMENT] = g_param_spec_object ("document", NULL, NULL, SP_TYPE_DOCUMENT, flags);
  properties[PROP_BASELINE] = g_param_spec_object ("baseline", NULL, NULL, SP_TYPE_DOCUMENT, flags);
  properties[PROP_QUERY] = g_param_spec_boxed ("query", NULL, NULL, SP_TYPE_QUERY, flags);
  properties[PROP_PAGE] = g_param_spec_string ("page", NULL, NULL, NULL, flags);
  properties[PROP_BUSY] =
      g_param_spec_boolean ("busy", NULL, NULL, FALSE, flags & ~G_PARAM_WRITABLE);

  /**
   * SpProfileView:show-timeline:
   *
   * Whether the timeline is shown for documents that have times.
   */
  properties[PROP_SHOW_TIMELINE] = g_param_spec_boolean ("show-timeline", NULL, NULL, TRUE, flags);

  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
sp_profile_view_class_init (SpProfileViewClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->dispose = sp_profile_view_dispose;
  object_class->finalize = sp_profile_view_finalize;
  object_class->get_property = sp_profile_view_get_property;
  object_class->set_property = sp_profile_view_set_property;
  widget_class->focus = sp_compat_focus_children;
  widget_class->grab_focus = sp_profile_view_grab_focus;
  widget_class->measure = sp_profile_view_measure;
  widget_class->size_allocate = sp_profile_view_size_allocate;

  install_properties (object_class);

  /**
   * SpProfileView::open-source:
   * @self: the view
   * @path: a source file. It comes from the profile, so treat it as untrusted
   * @line: a line of it, counting from 1
   *
   * The user wants to see a line in an editor.
   */
  signals[OPEN_SOURCE] =
      g_signal_new ("open-source", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                    NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_UINT);

  /**
   * SpProfileView::choose-baseline:
   * @self: the view
   *
   * The user wants a profile to compare with. Answer with sp_profile_view_set_baseline().
   */
  signals[CHOOSE_BASELINE] = g_signal_new ("choose-baseline", G_TYPE_FROM_CLASS (klass),
                                           G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  sp_ui_register_resource ();
  g_type_ensure (SP_TYPE_FILTER_BAR);
  g_type_ensure (SP_TYPE_PAGE_SWITCHER);
  g_type_ensure (SP_TYPE_POPUP_LAYER);

  gtk_widget_class_set_css_name (widget_class, "profileview");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/sysprof/ui/sp-profile-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, layer);
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, toasts);
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, paned);
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, timeline_area);
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, switcher);
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, spinner);
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, metric_button);
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, filter_bar);
  gtk_widget_class_bind_template_child (widget_class, SpProfileView, stack);
  gtk_widget_class_bind_template_callback (widget_class, divider_moved);
}

/* This cannot be done in class_init, which the introspection scanner runs without a display. */
static void
ensure_style (void)
{
  static gboolean done;

  if (done)
    return;

  done = TRUE;
  sp_compat_add_css ("/app/sysprof/ui/style.css");
  sp_compat_add_css ("/app/sysprof/ui/details/details.css");
}

static void
add_pages (SpProfileView *self)
{
  g_autofree GType *types = sp_pages_list ();

  for (const GType *type = types; *type != G_TYPE_INVALID; type++)
    {
      GtkWidget *page = g_object_new (*type, "state", self->state, "visible", FALSE, NULL);
      SpPageClass *klass = SP_PAGE_GET_CLASS (page);

      /* GTK styles all that is visible, and loads its icons, also on a page that is not shown. */
      gtk_widget_set_visible (adw_bin_get_child (ADW_BIN (page)), FALSE);
      gtk_stack_add_named (self->stack, page, klass->name);
      sp_page_switcher_add (self->switcher, page, klass->name, _(klass->title));
    }

  gtk_stack_add_child (self->stack,
                       g_object_new (ADW_TYPE_STATUS_PAGE, "title", _("Nothing to Show"), NULL));
  g_signal_connect_swapped (self->stack, "notify::visible-child", G_CALLBACK (page_changed), self);
}

static void
sp_profile_view_init (SpProfileView *self)
{
  GtkWidget *scroller, *box;

  ensure_style ();
  self->state = sp_view_state_new ();
  self->show_timeline = TRUE;
  sp_profile_actions_install (self);
  gtk_widget_init_template (GTK_WIDGET (self));

  self->timeline = sp_timeline_new (self->state);
  scroller = sp_canvas_wrap (SP_CANVAS (self->timeline));
  g_object_set (scroller, "hscrollbar-policy", GTK_POLICY_AUTOMATIC, NULL);
  self->legend = sp_state_legend_new (self->timeline);
  box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  gtk_box_append (GTK_BOX (box), scroller);
  gtk_box_append (GTK_BOX (box), self->legend);
  gtk_overlay_set_child (self->timeline_area, box);
  gtk_box_prepend (GTK_BOX (gtk_widget_get_last_child (GTK_WIDGET (self->timeline_area))),
                   sp_timeline_create_lane_button (self->timeline));
  g_signal_connect_swapped (self->timeline, "changed", G_CALLBACK (timeline_changed), self);

  sp_filter_bar_set_state (self->filter_bar, self->state);
  add_pages (self);

  g_object_connect (self->state, "swapped-signal::changed", state_changed, self,
                    "swapped-signal::notify::busy", busy_changed, self, "swapped-signal::show-page",
                    show_page, self, "swapped-signal::open-source", open_source, self,
                    "swapped-signal::choose-baseline", choose_baseline, self,
                    "swapped-signal::notice", show_notice, self, NULL);
  g_signal_connect_object (adw_style_manager_get_default (), "notify", G_CALLBACK (redraw_all),
                           self, G_CONNECT_SWAPPED);

  sp_profile_actions_update (self, SP_CHANGE_ALL);
}
