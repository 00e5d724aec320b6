/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "sp-test-view.h"

void
sp_test_view_init (int *argc, char ***argv)
{
  g_setenv ("GTK_A11Y", "test", TRUE);
  sp_test_ui_init (argc, argv);
}

SpProfileView *
sp_test_view_open (SpDocument *document, const char *page)
{
  SpProfileView *view =
      g_object_new (SP_TYPE_PROFILE_VIEW, "document", document, "page", page, NULL);
  GtkWindow *window = g_object_new (GTK_TYPE_WINDOW, "child", view, "default-width", 1000,
                                    "default-height", 900, NULL);

  g_object_unref (document);
  sp_test_sh ("xdotool mousemove 1500 900");
  gtk_window_present (window);
  sp_test_settle (view);
  gtk_widget_grab_focus (GTK_WIDGET (view));

  return view;
}

static gboolean
is_gone (GWeakRef *reference)
{
  g_autoptr (GObject) object = g_weak_ref_get (reference);

  return object == NULL;
}

void
sp_test_view_close (SpProfileView *view)
{
  GWeakRef widget, document;

  g_weak_ref_init (&widget, view);
  g_weak_ref_init (&document, sp_profile_view_get_document (view));
  gtk_window_destroy (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (view))));

  sp_wait_until (is_gone (&widget));
  sp_wait_until (is_gone (&document));
  g_weak_ref_clear (&widget);
  g_weak_ref_clear (&document);
}

gpointer
sp_test_find_named (gpointer root, const char *name)
{
  GtkWidget *widget;

  for (guint i = 0; (widget = sp_test_find_nth (root, "GtkWidget", i)) != NULL; i++)
    if (g_str_equal (gtk_widget_get_name (widget), name))
      break;

  return widget;
}

const char *
sp_test_view_read (SpProfileView *view, const char *name)
{
  GtkWidget *widget;

  sp_test_settle (view);
  widget = sp_test_find_named (view, name);

  return widget != NULL ? sp_test_text (widget) : "";
}

const char *
sp_test_view_get_function (SpProfileView *view)
{
  guint function;

  sp_test_settle (view);
  function = sp_view_state_get_function (view->state);

  return function != SP_NO_ID
             ? sp_document_get_function (sp_profile_view_get_document (view), function)->name
             : "";
}

void
sp_test_view_choose (SpProfileView *view, const char *label)
{
  GtkWidget *menu;

  sp_wait_until ((menu = sp_test_find (view, "GtkPopoverMenu")) != NULL);
  sp_test_click (sp_test_find_text (menu, label));
  sp_wait_until (sp_test_find (view, "GtkPopoverMenu") == NULL);
  sp_test_settle (view);
}

char *
sp_test_read_clipboard (void)
{
  GdkContentProvider *content =
      gdk_clipboard_get_content (gdk_display_get_clipboard (gdk_display_get_default ()));
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_init (&value, G_TYPE_STRING);
  g_assert_true (gdk_content_provider_get_value (content, &value, NULL));

  return g_value_dup_string (&value);
}

GdkRGBA
sp_test_read_pixel (gpointer widget, double x, double y)
{
  GtkSnapshot *snapshot = gtk_snapshot_new ();
  guint32 pixel = 0xffffffff;
  cairo_surface_t *surface = cairo_image_surface_create_for_data (
      (guchar *) &pixel, CAIRO_FORMAT_ARGB32, 1, 1, sizeof pixel);
  cairo_t *cr = cairo_create (surface);
  GskRenderNode *node;

  sp_test_settle (widget);
  GTK_WIDGET_GET_CLASS (widget)->snapshot (widget, snapshot);
  node = gtk_snapshot_free_to_node (snapshot);
  cairo_translate (cr, -(int) x, -(int) y);
  gsk_render_node_draw (node, cr);

  gsk_render_node_unref (node);
  cairo_destroy (cr);
  cairo_surface_destroy (surface);

  return (GdkRGBA){ (pixel >> 16 & 0xff) / 255.f, (pixel >> 8 & 0xff) / 255.f,
                    (pixel & 0xff) / 255.f, 1 };
}
