/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "sp-output-log.h"

/* Laying out more than this in one frame would take CPU time from the recorded program. */
#define MAX_PENDING_BYTES 16384
#define MAX_LINE_LENGTH 400
#define MAX_LINES 2000
#define SHOW_INTERVAL_MS 200

typedef enum
{
  IN_TEXT,
  AFTER_ESCAPE,
  IN_CONTROL_SEQUENCE,
  IN_COMMAND_STRING,
} Escape;

struct _SpOutputLog
{
  GObject parent_instance;

  GtkTextBuffer *buffer;
  Escape escape;
  gboolean returned; /* after a carriage return, the next text replaces the line */

  GMutex mutex;
  GString *pending;
  gboolean skipped;
  gboolean scheduled;
};

G_DEFINE_FINAL_TYPE (SpOutputLog, sp_output_log, G_TYPE_OBJECT)

typedef struct
{
  SpOutputLog *log;
  int fd;
  int copy_fd;
} Drain;

/* Whether @c is part of a terminal escape. */
static gboolean
skip_escape (SpOutputLog *self, gunichar c)
{
  Escape before = self->escape;

  if (c == '\n')
    {
      self->escape = IN_TEXT;
      return FALSE;
    }

  if (c == '\033')
    self->escape = AFTER_ESCAPE;
  else if (before == AFTER_ESCAPE && c == '[')
    self->escape = IN_CONTROL_SEQUENCE;
  else if (before == AFTER_ESCAPE && c == ']')
    self->escape = IN_COMMAND_STRING;
  else if ((before == AFTER_ESCAPE && c >= '0') || (before == IN_CONTROL_SEQUENCE && c >= '@') ||
           c == '\a')
    self->escape = IN_TEXT;

  return before != IN_TEXT || self->escape != IN_TEXT;
}

static void
show_text (SpOutputLog *self, const char *text)
{
  g_autoptr (GString) tail = NULL;
  g_autofree char *last_line = NULL;
  GtkTextIter start, end;
  gsize line_start = 0;

  /* The last line may be rewritten, so it is taken out and put back with the new text. */
  gtk_text_buffer_get_end_iter (self->buffer, &end);
  start = end;
  gtk_text_iter_set_line_offset (&start, 0);
  last_line = gtk_text_iter_get_text (&start, &end);
  gtk_text_buffer_delete (self->buffer, &start, &end);
  tail = g_string_new (last_line);

  for (; *text != '\0'; text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);

      if (skip_escape (self, c))
        continue;

      if (c == '\r')
        self->returned = TRUE;
      else if (c == '\n' || c == '\t' || g_unichar_isprint (c))
        {
          if (self->returned && c != '\n')
            g_string_truncate (tail, line_start);
          self->returned = FALSE;
          g_string_append_unichar (tail, c);
          if (c != '\n' && tail->len - line_start >= MAX_LINE_LENGTH)
            g_string_append_c (tail, '\n');
          if (tail->str[tail->len - 1] == '\n')
            line_start = tail->len;
        }
    }
  gtk_text_buffer_insert (self->buffer, &end, tail->str, tail->len);

  if (gtk_text_buffer_get_line_count (self->buffer) > MAX_LINES)
    {
      gtk_text_buffer_get_start_iter (self->buffer, &start);
      gtk_text_buffer_get_iter_at_line (self->buffer, &end,
                                        gtk_text_buffer_get_line_count (self->buffer) - MAX_LINES);
      gtk_text_buffer_delete (self->buffer, &start, &end);
    }
}

/* The length of @text, leaving out an incomplete UTF-8 character at its end. */
static gsize
whole_length (const GString *text)
{
  for (gsize back = 1; back <= MIN (3, text->len); back++)
    if (g_utf8_get_char_validated (text->str + text->len - back, back) == (gunichar) -2 &&
        text->str[text->len - back] != '\0')
      return text->len - back;
  return text->len;
}

static gboolean
show_pending (gpointer data)
{
  SpOutputLog *self = data;
  g_autofree char *text = NULL;
  gboolean skipped;
  gsize length;

  g_mutex_lock (&self->mutex);
  length = whole_length (self->pending);
  text = g_utf8_make_valid (self->pending->str, length);
  g_string_erase (self->pending, 0, length);
  skipped = self->skipped;
  self->skipped = self->scheduled = FALSE;
  g_mutex_unlock (&self->mutex);

  if (skipped)
    show_text (self, "\n…\n");
  show_text (self, text);
  return G_SOURCE_REMOVE;
}

static void
add_pending (SpOutputLog *self, const char *bytes, gsize length)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_string_append_len (self->pending, bytes, length);
  if (self->pending->len > MAX_PENDING_BYTES)
    {
      g_string_erase (self->pending, 0, self->pending->len - MAX_PENDING_BYTES);
      self->skipped = TRUE;
    }

  if (!self->scheduled)
    g_timeout_add_full (G_PRIORITY_DEFAULT, SHOW_INTERVAL_MS, show_pending, g_object_ref (self),
                        g_object_unref);
  self->scheduled = TRUE;
}

static gboolean
write_all (int fd, const char *bytes, gsize length)
{
  while (length > 0)
    {
      gssize written = write (fd, bytes, length);

      if (written < 0 && errno == EAGAIN)
        g_poll (&(GPollFD){ fd, G_IO_OUT }, 1, -1);
      else if (written < 0 && errno != EINTR)
        return FALSE;
      bytes += MAX (written, 0);
      length -= MAX (written, 0);
    }
  return TRUE;
}

static gboolean
drain_free (gpointer data)
{
  Drain *drain = data;

  g_object_unref (drain->log);
  g_free (drain);
  return G_SOURCE_REMOVE;
}

static gpointer
drain_pipe (gpointer data)
{
  Drain *drain = data;
  char bytes[65536];
  gssize length;

  while ((length = TEMP_FAILURE_RETRY (read (drain->fd, bytes, sizeof bytes))) > 0)
    {
      add_pending (drain->log, bytes, length);

      /* If the copy cannot be written, close the pipe, so that the program learns that its output
       * goes nowhere.
       */
      if (drain->copy_fd >= 0 && !write_all (drain->copy_fd, bytes, length))
        break;
    }

  close (drain->fd);
  g_idle_add (drain_free, drain);
  return NULL;
}

int
sp_output_log_open (SpOutputLog *self, int copy_fd, GError **error)
{
  Drain *drain;
  int fds[2];

  if (!g_unix_open_pipe (fds, FD_CLOEXEC, error))
    return -1;

  drain = g_new (Drain, 1);
  *drain = (Drain){ g_object_ref (self), fds[0], copy_fd };
  g_thread_unref (g_thread_new ("sp-output", drain_pipe, drain));
  return fds[1];
}

GtkTextBuffer *
sp_output_log_get_buffer (SpOutputLog *self)
{
  return self->buffer;
}

static void
note_position (GtkAdjustment *adjustment)
{
  gboolean has_left =
      gtk_adjustment_get_value (adjustment) + 1.2 * gtk_adjustment_get_page_size (adjustment) <
      gtk_adjustment_get_upper (adjustment);

  if (g_object_get_data (G_OBJECT (adjustment), "is-following") == NULL)
    g_object_set_data (G_OBJECT (adjustment), "has-left-end", GINT_TO_POINTER (has_left));
}

static void
go_to_end (gpointer data)
{
  g_autoptr (GtkAdjustment) adjustment = data;

  g_object_set_data (data, "is-following", NULL);
  gtk_adjustment_set_value (adjustment, gtk_adjustment_get_upper (adjustment));
}

/* Follows the end, unless the user has scrolled away from it. The view is in the middle of its
 * layout, and would undo a move that was made at once.
 */
static void
follow_end (GObject *adjustment)
{
  if (g_object_get_data (adjustment, "has-left-end") != NULL ||
      g_object_get_data (adjustment, "is-following") != NULL)
    return;

  g_object_set_data (adjustment, "is-following", adjustment);
  g_idle_add_once (go_to_end, g_object_ref (adjustment));
}

GtkWidget *
sp_output_log_create_view (SpOutputLog *self)
{
  GtkWidget *view =
      g_object_new (GTK_TYPE_TEXT_VIEW, "buffer", self->buffer, "editable", FALSE, "cursor-visible",
                    FALSE, "monospace", TRUE, "wrap-mode", GTK_WRAP_CHAR, "left-margin", 12,
                    "right-margin", 12, "top-margin", 9, "bottom-margin", 9, NULL);
  GtkAdjustment *adjustment = gtk_adjustment_new (0, 0, 0, 0, 0, 0);

  gtk_widget_add_css_class (view, "program-output");
  gtk_accessible_update_property (GTK_ACCESSIBLE (view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _("Program output"), -1);
  g_signal_connect (adjustment, "value-changed", G_CALLBACK (note_position), NULL);
  g_signal_connect (adjustment, "changed", G_CALLBACK (follow_end), NULL);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "vadjustment", adjustment, "child", view,
                       "hscrollbar-policy", GTK_POLICY_NEVER, "vexpand", TRUE, NULL);
}

static void
sp_output_log_finalize (GObject *object)
{
  SpOutputLog *self = SP_OUTPUT_LOG (object);

  g_object_unref (self->buffer);
  g_string_free (self->pending, TRUE);
  g_mutex_clear (&self->mutex);
  G_OBJECT_CLASS (sp_output_log_parent_class)->finalize (object);
}

static void
sp_output_log_class_init (SpOutputLogClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_output_log_finalize;
}

static void
sp_output_log_init (SpOutputLog *self)
{
  g_mutex_init (&self->mutex);
  self->pending = g_string_new (NULL);
  self->buffer = g_object_new (GTK_TYPE_TEXT_BUFFER, "enable-undo", FALSE, NULL);
}

SpOutputLog *
sp_output_log_new (void)
{
  return g_object_new (SP_TYPE_OUTPUT_LOG, NULL);
}
