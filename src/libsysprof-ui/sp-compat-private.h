/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

/* Everything that differs between the versions of GTK and libadwaita that we build with. The app
 * compiles this file too, so it registers no types.
 */

/* Styles the default display with the CSS file at @resource_path. */
void sp_compat_add_css (const char *resource_path);

typedef enum
{
  SP_CHOOSE_FILE,
  SP_CHOOSE_FILES,
  SP_CHOOSE_FOLDER,
  SP_CHOOSE_NEW_FILE,
} SpChooseKind;

typedef struct
{
  SpChooseKind kind;
  const char *title;
  const char *name;    /* suggested for a new file, or NULL */
  GFile *folder;       /* where to begin, or NULL */
  GListModel *filters; /* of GtkFileFilter, or NULL */
} SpChooseRequest;

/* @files holds at least one GFile, or is NULL if the user cancelled. */
typedef void (*SpChosenFunc) (GtkWidget *owner, GListModel *files, gpointer data);

/* Asks for files, over the window of @owner. @func is not called if @owner has left its window. */
void sp_compat_choose (GtkWidget *owner,
                       const SpChooseRequest *request,
                       SpChosenFunc func,
                       gpointer data);

typedef struct
{
  const char *id;
  const char *label;
  AdwResponseAppearance appearance;
} SpAlertResponse;

typedef void (*SpAlertFunc) (GtkWidget *owner, const char *response, gpointer data);

/* Asks a question in plain text. @responses ends with an empty entry. Escape chooses the first
 * response, and Enter the last. @func may be NULL.
 */
void sp_compat_alert (GtkWidget *owner,
                      const char *heading,
                      const char *body,
                      const SpAlertResponse *responses,
                      SpAlertFunc func,
                      gpointer data);

/* Shows an about dialog with the properties that AdwAboutWindow and AdwAboutDialog share. */
void
sp_compat_show_about (GtkWidget *owner, const char *first_property, ...) G_GNUC_NULL_TERMINATED;

/* A toast that shows @text as it is. */
AdwToast *sp_compat_toast_new (const char *text);

/* The accent colour for lines and text, in the present style. */
GdkRGBA sp_compat_get_accent (void);

/* The CSS colour of @widget. */
GdkRGBA sp_compat_get_color (GtkWidget *widget);

/* Draws @accelerators, separated by spaces, as keycaps. */
GtkWidget *sp_compat_shortcut_label_new (const char *accelerators);

/* The `focus` of a container that has a `grab_focus` of its own. GTK's would call that whenever Tab
 * passes, and so skip some children, or never leave.
 */
gboolean sp_compat_focus_children (GtkWidget *widget, GtkDirectionType direction);

/* A message of the library, with its advice to give a flag of sysprof-cli put into plain words. */
char *sp_compat_reword_flags (const char *message);

/* Gives @widget a name for screen readers, and returns it. GTK 4.8 does not take the tooltip or the
 * label of a menu button for that.
 */
gpointer sp_compat_name (gpointer widget, const char *name);

/* For a widget that is not on screen yet. For a visible one, GTK would wait for the X server to say
 * where the pointer is.
 */
void sp_compat_set_first_tooltip (GtkWidget *widget, const char *text);

/* GTK's cache of icons holds no references, and a thread that preloads an icon may drop the last
 * one. The main thread can then find the icon while it is being finalized. This makes all icons of
 * the process end on the main thread, so it is for an application to call.
 */
void sp_compat_guard_icons (void);
