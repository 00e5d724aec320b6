/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <sys/wait.h>

#include "pages/sp-banner.h"

struct _SpBanner
{
  AdwBin parent_instance;

  GtkRevealer *revealer;
  GtkWidget *strip, *output_button;
  GtkImage *icon;
  GtkLabel *heading, *body;
};

G_DEFINE_FINAL_TYPE (SpBanner, sp_banner, ADW_TYPE_BIN)

char *
sp_sentence_new (const char *message)
{
  g_autofree char *text = g_strchomp (g_utf8_make_valid (message, -1));

  /* Capitalize only a plain lower-case word. A first word with other characters in it is the name
   * of a file or a program.
   */
  if (g_regex_match_simple ("^[a-z]+ ", text, 0, 0))
    text[0] = g_ascii_toupper (text[0]);
  return g_strconcat (text, text[0] == '\0' || g_str_has_suffix (text, ".") ? "" : ".", NULL);
}

void
sp_banner_show (SpBanner *self,
                GtkMessageType type,
                const char *heading,
                const char *body,
                gboolean offer_output)
{
  g_autofree char *sentence = sp_sentence_new (body);
  gboolean is_error = type == GTK_MESSAGE_ERROR;

  gtk_widget_remove_css_class (self->strip, is_error ? "caution" : "failure");
  gtk_widget_add_css_class (self->strip, is_error ? "failure" : "caution");
  gtk_image_set_from_icon_name (self->icon,
                                is_error ? "dialog-error-symbolic" : "dialog-warning-symbolic");
  gtk_label_set_label (self->heading, heading);
  gtk_label_set_label (self->body, sentence);
  gtk_widget_set_visible (self->output_button, offer_output);
  gtk_revealer_set_reveal_child (self->revealer, TRUE);
}

void
sp_banner_hide (SpBanner *self)
{
  gtk_revealer_set_reveal_child (self->revealer, FALSE);
}

static void
sp_banner_class_init (SpBannerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_ALERT);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/sysprof/Profiler/ui/sp-banner.ui");
  gtk_widget_class_bind_template_child (widget_class, SpBanner, revealer);
  gtk_widget_class_bind_template_child (widget_class, SpBanner, strip);
  gtk_widget_class_bind_template_child (widget_class, SpBanner, output_button);
  gtk_widget_class_bind_template_child (widget_class, SpBanner, icon);
  gtk_widget_class_bind_template_child (widget_class, SpBanner, heading);
  gtk_widget_class_bind_template_child (widget_class, SpBanner, body);
  gtk_widget_class_bind_template_callback (widget_class, sp_banner_hide);
}

static void
sp_banner_init (SpBanner *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
sp_banner_show_trouble (SpBanner *self, SpRun *run)
{
  const char *damage = run->document != NULL ? sp_document_get_damage (run->document) : NULL;
  g_autofree char *heading = NULL;

  if (run->failure != NULL)
    sp_banner_show (self, GTK_MESSAGE_ERROR,
                    _("Recording ended early; this is what it had"), run->failure->message, FALSE);
  else if (run->was_interrupted)
    sp_banner_show (self, GTK_MESSAGE_WARNING,
                    _("This recording was interrupted"),
                       _("The app ended meanwhile. What it had recorded is shown."), FALSE);
  else if (damage != NULL)
    sp_banner_show (self, GTK_MESSAGE_WARNING,
                    _("This capture is damaged; what is whole is shown"), damage, FALSE);
  else if (run->wait_status != 0)
    {
      if (WIFSIGNALED (run->wait_status))
        /* Translators: a program, then the description of a signal */
        heading = g_strdup_printf (_("%s was ended by a signal: %s"), run->recipe->name,
                                      g_strsignal (WTERMSIG (run->wait_status)));
      else
        heading = g_strdup_printf (_("%s exited with status %d"), run->recipe->name,
                                      WEXITSTATUS (run->wait_status));
      sp_banner_show (self, GTK_MESSAGE_WARNING, heading,
                      _("It may not have done the work that you meant to profile."),
                         run->terminal != NULL);
    }
  else
    sp_banner_hide (self);
}
