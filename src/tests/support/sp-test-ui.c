/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <gdk/x11/gdkx.h>
#include <locale.h>
#include <vte/vte.h>

#include "sp-compat-private.h"
#include "sp-profile-view.h"
#include "sp-test-ui.h"
#include "table/sp-table-private.h"

#define PATIENCE (60 * G_TIME_SPAN_SECOND)
#define POLL_MS 20
#define MAX_TABLE_ROWS 200

#if SP_TEST_SANITIZED
void __sanitizer_malloc_hook (const volatile void *block, size_t size);

/* GLib abandons its first table of quarks once GTK outgrows it. This keeps that table reachable. */
__attribute__ ((no_sanitize ("address", "undefined"))) void
__sanitizer_malloc_hook (const volatile void *block, size_t size)
{
  static const volatile void *volatile first_table;

  if (first_table == NULL && size == 2048 * sizeof (char *))
    first_table = block;
}
#endif

void
sp_test_ui_init (int *argc, char ***argv)
{
  sp_test_init (argc, argv);
  setlocale (LC_ALL, "");
  gtk_init ();
  adw_init ();
  sp_compat_guard_icons ();
  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, "gtk-cursor-blink",
                FALSE, "gtk-font-name", "Cantarell 11", "gtk-icon-theme-name", "Adwaita",
                "gtk-decoration-layout", ":close", NULL);
}

static gboolean
wake_up (gpointer data)
{
  return G_SOURCE_CONTINUE;
}

void
sp_test_iterate (const char *where, const char *what, gint64 began)
{
  guint timer = g_timeout_add (POLL_MS, wake_up, NULL);

  if (g_get_monotonic_time () - began > PATIENCE)
    g_error ("%s: waited in vain for %s", where, what);
  g_main_context_iteration (NULL, TRUE);
  g_source_remove (timer);
}

static void
collect (GtkWidget *widget, GPtrArray *found)
{
  if (!gtk_widget_get_mapped (widget))
    return;

  g_ptr_array_add (found, widget);
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    collect (child, found);
}

static GPtrArray *
list_on_screen (gpointer root)
{
  GPtrArray *found = g_ptr_array_new ();

  collect (root, found);
  return found;
}

gpointer
sp_test_find_nth (gpointer root, const char *type_name, guint position)
{
  g_autoptr (GPtrArray) widgets = list_on_screen (root);

  for (guint i = 0; i < widgets->len; i++)
    if (g_type_is_a (G_OBJECT_TYPE (widgets->pdata[i]), g_type_from_name (type_name)) &&
        position-- == 0)
      return widgets->pdata[i];
  return NULL;
}

gpointer
sp_test_find (gpointer root, const char *type_name)
{
  return sp_test_find_nth (root, type_name, 0);
}

gpointer
sp_test_find_text (gpointer root, const char *text)
{
  g_autoptr (GPtrArray) widgets = list_on_screen (root);

  for (guint i = 0; i < widgets->len; i++)
    if (GTK_IS_LABEL (widgets->pdata[i]) &&
        g_str_equal (gtk_label_get_text (widgets->pdata[i]), text))
      return widgets->pdata[i];
  for (guint i = 0; i < widgets->len; i++)
    if (g_strcmp0 (gtk_widget_get_tooltip_text (widgets->pdata[i]), text) == 0)
      return widgets->pdata[i];
  return NULL;
}

gpointer
sp_test_find_dialog (gpointer parent)
{
  GListModel *windows = gtk_window_get_toplevels ();

  for (guint i = g_list_model_get_n_items (windows); i > 0; i--)
    {
      g_autoptr (GtkWindow) window = g_list_model_get_item (windows, i - 1);

      if (gtk_window_get_transient_for (window) == parent &&
          gtk_widget_get_mapped (GTK_WIDGET (window)))
        return window;
    }
  return NULL;
}

static char *
dup_terminal_text (VteTerminal *terminal)
{
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();

  g_assert_true (
      vte_terminal_write_contents_sync (terminal, stream, VTE_WRITE_DEFAULT, NULL, NULL));
  g_output_stream_write (stream, "", 1, NULL, NULL);
  return g_strchomp (g_strdup (g_memory_output_stream_get_data (G_MEMORY_OUTPUT_STREAM (stream))));
}

static char *
dup_text (gpointer widget)
{
  char *text = NULL;

  if (GTK_IS_LABEL (widget))
    return g_strdup (gtk_label_get_text (widget));
  if (VTE_IS_TERMINAL (widget))
    return dup_terminal_text (widget);
  if (SP_IS_TABLE (widget))
    return g_strchomp (sp_table_to_text (widget, MAX_TABLE_ROWS));
  if (GTK_IS_TEXT (widget))
    g_object_get (widget, "text", &text, NULL);
  if (GTK_IS_TEXT_VIEW (widget))
    g_object_get (gtk_text_view_get_buffer (widget), "text", &text, NULL);
  return text;
}

const char *
sp_test_text (gpointer root)
{
  static GString *all;
  g_autoptr (GPtrArray) widgets = list_on_screen (root);

  all = all != NULL ? g_string_truncate (all, 0) : g_string_new (NULL);
  for (guint i = 0; i < widgets->len; i++)
    {
      g_autofree char *text = dup_text (widgets->pdata[i]);

      if (text != NULL && text[0] != '\0')
        g_string_append_printf (all, "%s\n", text);
    }
  return all->str;
}

void
sp_test_wait_for_text (const char *where, gpointer root, const char *needle)
{
  gint64 began = g_get_monotonic_time ();

  while (strstr (sp_test_text (root), needle) == NULL && g_get_monotonic_time () - began < PATIENCE)
    sp_test_iterate (where, needle, g_get_monotonic_time ());
  sp_test_assert_contains (where, sp_test_text (root), needle, TRUE);
}

static gboolean
is_busy (GtkWidget *window)
{
  SpProfileView *view;

  for (guint i = 0; (view = sp_test_find_nth (window, "SpProfileView", i)) != NULL; i++)
    if (sp_profile_view_get_busy (view))
      return TRUE;
  return FALSE;
}

static void
wait_for_frame (GtkWidget *window)
{
  g_autoptr (GdkFrameClock) clock = NULL;
  gint64 frame;

  if (!g_set_object (&clock, gtk_widget_get_frame_clock (window)))
    return;

  frame = gdk_frame_clock_get_frame_counter (clock);
  gdk_frame_clock_request_phase (clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
  sp_wait_until (gdk_frame_clock_get_frame_counter (clock) > frame ||
                 !gtk_widget_get_mapped (window));
}

void
sp_test_settle (gpointer widget)
{
  g_autoptr (GtkWidget) window = g_object_ref (GTK_WIDGET (gtk_widget_get_root (widget)));

  /* A frame can start more work, as when a page is first given its size. */
  for (guint quiet = 0; quiet < 2; quiet = is_busy (window) ? 0 : quiet + 1)
    {
      sp_wait_until (!is_busy (window));
      wait_for_frame (window);
    }
}

static void
send_events (gpointer widget, const char *commands)
{
  g_autoptr (GtkWidget) window = g_object_ref (GTK_WIDGET (gtk_widget_get_root (widget)));
  GdkSurface *surface = gtk_native_get_surface (GTK_NATIVE (window));

  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  sp_test_sh ("xdotool windowfocus %lu %s", gdk_x11_surface_get_xid (surface), commands);
  G_GNUC_END_IGNORE_DEPRECATIONS

  gdk_display_sync (gdk_display_get_default ());
  for (guint i = 0; i < 1000 && g_main_context_iteration (NULL, FALSE); i++)
    continue;
  if (gtk_widget_get_mapped (window))
    wait_for_frame (window);
}

void
sp_test_press (gpointer widget, const char *keys)
{
  g_autofree char *commands = g_strconcat ("key ", keys, NULL);

  sp_test_settle (widget);
  send_events (widget, commands);
}

void
sp_test_type (gpointer widget, const char *text)
{
  g_autofree char *quoted = g_shell_quote (text);
  g_autofree char *commands = g_strconcat ("type --delay 1 -- ", quoted, NULL);

  sp_test_settle (widget);
  send_events (widget, commands);
}

void
sp_test_point (gpointer widget, double x, double y, const char *then)
{
  GtkNative *native = gtk_widget_get_native (widget);
  int scale = gtk_widget_get_scale_factor (widget);
  g_autofree char *commands = NULL;
  graphene_point_t point;
  double left, top;

  g_assert_true (
      gtk_widget_compute_point (widget, GTK_WIDGET (native), &GRAPHENE_POINT_INIT (x, y), &point));
  gtk_native_get_surface_transform (native, &left, &top);
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  commands = g_strdup_printf ("mousemove --window %lu %d %d %s",
                              gdk_x11_surface_get_xid (gtk_native_get_surface (native)),
                              (int) (point.x + left) * scale, (int) (point.y + top) * scale, then);
  G_GNUC_END_IGNORE_DEPRECATIONS
  send_events (widget, commands);
}

void
sp_test_click (gpointer widget)
{
  g_assert_nonnull (widget);
  sp_test_settle (widget);
  sp_test_point (widget, gtk_widget_get_width (widget) / 2.0, gtk_widget_get_height (widget) / 2.0,
                 "click 1");
}

static GtkWidget *
find_chooser (gpointer parent)
{
  GtkWidget *dialog = sp_test_find_dialog (parent);

  return dialog != NULL && sp_test_find (dialog, "GtkFileChooserWidget") != NULL ? dialog : NULL;
}

void
sp_test_choose_file (gpointer parent, const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autoptr (GtkWidget) dialog = NULL;
  GtkEditable *entry;

  sp_wait_until (find_chooser (parent) != NULL);
  dialog = g_object_ref (find_chooser (parent));
  if (sp_test_find (dialog, "GtkFileChooserEntry") == NULL)
    sp_test_press (dialog, "ctrl+l");

  /* Typed text would race with the entry's completion. */
  sp_wait_until ((entry = sp_test_find (dialog, "GtkFileChooserEntry")) != NULL);
  gtk_widget_grab_focus (GTK_WIDGET (entry));
  gtk_editable_set_text (entry, absolute);
  sp_wait_until (gtk_widget_is_sensitive (gtk_window_get_default_widget (GTK_WINDOW (dialog))));
  sp_test_press (dialog, "Return");
  sp_wait_until (!gtk_widget_get_mapped (dialog));
}

void
sp_test_screenshot (gpointer widget, const char *path)
{
  GtkWidget *window = GTK_WIDGET (gtk_widget_get_root (widget));
  int scale = gtk_widget_get_scale_factor (window);
  double left, top;

  sp_test_settle (window);
  gdk_display_sync (gdk_display_get_default ());
  gtk_native_get_surface_transform (GTK_NATIVE (window), &left, &top);
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  sp_test_sh ("import -silent -screen -window %lu -crop %dx%d+%d+%d +repage -strip '%s'",
              gdk_x11_surface_get_xid (gtk_native_get_surface (GTK_NATIVE (window))),
              gtk_widget_get_width (window) * scale, gtk_widget_get_height (window) * scale,
              (int) left * scale, (int) top * scale, path);
  G_GNUC_END_IGNORE_DEPRECATIONS
}
