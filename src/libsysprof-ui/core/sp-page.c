/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-page-private.h"

typedef struct
{
  SpViewState *state;
  SpChange pending;
  gboolean updating;
} SpPagePrivate;

enum
{
  PROP_STATE = 1
};

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (SpPage, sp_page, ADW_TYPE_BIN)

static void
catch_up (SpPage *self)
{
  SpPagePrivate *priv = sp_page_get_instance_private (self);

  /* Do not recurse: an update may itself change the state, for example by selecting a function. The
   * loop below picks up such changes.
   */
  if (priv->updating)
    return;

  priv->updating = TRUE;
  while (priv->pending != 0 && gtk_widget_get_mapped (GTK_WIDGET (self)) &&
         sp_view_state_get_document (priv->state) != NULL)
    {
      SpChange changes = priv->pending;

      priv->pending = 0;
      SP_PAGE_GET_CLASS (self)->update (self, changes);
    }
  priv->updating = FALSE;
}

static void
state_changed (SpPage *self, SpChange changes)
{
  SpPagePrivate *priv = sp_page_get_instance_private (self);

  priv->pending |= changes;
  catch_up (self);
}

SpViewState *
sp_page_get_state (SpPage *self)
{
  SpPagePrivate *priv = sp_page_get_instance_private (self);

  return priv->state;
}

gboolean
sp_page_has_stacks (SpPage *self)
{
  SpDocument *document = sp_view_state_get_document (sp_page_get_state (self));

  for (guint i = 0; i < sp_document_get_n_metrics (document); i++)
    if (sp_document_get_metric (document, i)->n_rows > 0)
      return TRUE;

  return FALSE;
}

static void
sp_page_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (sp_page_parent_class)->map (widget);
  catch_up (SP_PAGE (widget));
}

static void
sp_page_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SpPagePrivate *priv = sp_page_get_instance_private (SP_PAGE (object));

  priv->state = g_value_dup_object (value);

  /* Connect after the view's handler, which first hides the pages that a new document has no data
   * for.
   */
  g_signal_connect_object (priv->state, "changed", G_CALLBACK (state_changed), object,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

static void
sp_page_finalize (GObject *object)
{
  g_object_unref (sp_page_get_state (SP_PAGE (object)));

  G_OBJECT_CLASS (sp_page_parent_class)->finalize (object);
}

static void
sp_page_class_init (SpPageClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = sp_page_finalize;
  object_class->set_property = sp_page_set_property;
  GTK_WIDGET_CLASS (klass)->map = sp_page_map;
  klass->has_data = sp_page_has_stacks;

  g_object_class_install_property (
      object_class, PROP_STATE,
      g_param_spec_object ("state", NULL, NULL, SP_TYPE_VIEW_STATE,
                           G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS));
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_TAB_PANEL);
}

static void
sp_page_init (SpPage *self)
{
  SpPagePrivate *priv = sp_page_get_instance_private (self);

  priv->pending = SP_CHANGE_ALL;
}
