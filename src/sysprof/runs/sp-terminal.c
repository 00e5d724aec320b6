/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <adwaita.h>
#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <pty.h>
#include <vte/vte.h>

#include "runs/sp-terminal.h"
#include "sp-compat-private.h"

/* Showing more than this at a time would take CPU time from the recorded program. */
#define MAX_PENDING_BYTES 32768
#define MAX_LINES 10000

/* Output is shown soon after a key, and otherwise a few times a second. */
#define ECHO_DELAY_MS 10
#define SHOW_DELAY_MS 200

struct _SpTerminal
{
  GObject parent_instance;

  VteTerminal *vte;
  int master; /* -1 unless a program may be reading */
  GString *input;
  guint input_watch;

  GMutex mutex;
  GString *pending;
  gint64 typed_at;
  gboolean has_output;
  gboolean skipped;
  gboolean scheduled;
};

G_DEFINE_FINAL_TYPE (SpTerminal, sp_terminal, G_TYPE_OBJECT)

typedef struct
{
  SpTerminal *terminal;
  int fd;
  int copy_fd; /* -1 for a pseudoterminal */
} Drain;

static gboolean
show_pending (gpointer data)
{
  SpTerminal *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  /* The first byte cancels an escape sequence whose end was skipped. */
  if (self->skipped)
    vte_terminal_feed (self->vte, "\030\r\n…\r\n", -1);
  vte_terminal_feed (self->vte, self->pending->str, (gssize) self->pending->len);
  g_string_truncate (self->pending, 0);
  self->skipped = self->scheduled = FALSE;
  return G_SOURCE_REMOVE;
}

/* Text @from_pipe has had no terminal driver to add a carriage return to each line. */
static void
add_pending (SpTerminal *self, const char *bytes, gsize length, gboolean from_pipe)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  gboolean is_echo = g_get_monotonic_time () - self->typed_at < G_USEC_PER_SEC;

  for (const char *end; from_pipe && (end = memchr (bytes, '\n', length)) != NULL; bytes = end + 1)
    {
      g_string_append_len (self->pending, bytes, end - bytes);
      g_string_append (self->pending, "\r\n");
      length -= end + 1 - bytes;
    }
  g_string_append_len (self->pending, bytes, (gssize) length);

  if (self->pending->len > 2 * MAX_PENDING_BYTES)
    {
      g_string_erase (self->pending, 0, (gssize) self->pending->len - MAX_PENDING_BYTES);
      self->skipped = TRUE;
    }

  if (!self->scheduled)
    g_timeout_add_full (G_PRIORITY_DEFAULT, is_echo ? ECHO_DELAY_MS : SHOW_DELAY_MS, show_pending,
                        g_object_ref (self), g_object_unref);
  self->scheduled = self->has_output = TRUE;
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

static gpointer
drain_output (gpointer data)
{
  g_autofree Drain *drain = data;
  char bytes[65536];

  for (;;)
    {
      gssize length = read (drain->fd, bytes, sizeof bytes);

      if (length < 0 && (errno == EAGAIN || errno == EINTR))
        {
          g_poll (&(GPollFD){ drain->fd, G_IO_IN }, 1, -1);
          continue;
        }
      if (length <= 0)
        break;

      add_pending (drain->terminal, bytes, length, drain->copy_fd >= 0);

      /* If the copy cannot be written, close the pipe, so that the program learns that its output
       * goes nowhere.
       */
      if (drain->copy_fd >= 0 && !write_all (drain->copy_fd, bytes, length))
        break;
    }

  close (drain->fd);
  g_idle_add_once (g_object_unref, drain->terminal);
  return NULL;
}

static void
start_draining (SpTerminal *self, int fd, int copy_fd)
{
  Drain *drain = g_new (Drain, 1);

  *drain = (Drain){ g_object_ref (self), fd, copy_fd };
  g_thread_unref (g_thread_new ("sp-output", drain_output, drain));
}

int
sp_terminal_open_pipe (SpTerminal *self, int copy_fd, GError **error)
{
  int fds[2];

  if (!g_unix_open_pipe (fds, FD_CLOEXEC, error))
    return -1;

  start_draining (self, fds[0], copy_fd);
  return fds[1];
}

static void
tell_size (SpTerminal *self)
{
  struct winsize size = { vte_terminal_get_row_count (self->vte),
                          vte_terminal_get_column_count (self->vte) };

  if (self->master >= 0)
    ioctl (self->master, TIOCSWINSZ, &size);
}

int
sp_terminal_open (SpTerminal *self, GError **error)
{
  struct termios modes;
  int theirs = -1, drained = -1;

  sp_terminal_close (self);
  self->master = posix_openpt (O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
  if (self->master < 0 || unlockpt (self->master) != 0 ||
      (drained = fcntl (self->master, F_DUPFD_CLOEXEC, 3)) < 0 ||
      (theirs = open (ptsname (self->master), O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                   _("No terminal can be opened: %s"), g_strerror (errno));
      if (drained >= 0)
        close (drained);
      return -1;
    }

  if (tcgetattr (theirs, &modes) == 0)
    {
      modes.c_iflag |= IUTF8;
      tcsetattr (theirs, TCSANOW, &modes);
    }

  tell_size (self);
  vte_terminal_set_input_enabled (self->vte, TRUE);
  start_draining (self, drained, -1);
  return theirs;
}

void
sp_terminal_close (SpTerminal *self)
{
  g_clear_handle_id (&self->input_watch, g_source_remove);
  g_string_truncate (self->input, 0);
  vte_terminal_set_input_enabled (self->vte, FALSE);
  if (self->master >= 0)
    close (g_steal_fd (&self->master));
}

static gboolean
send_input (int fd, GIOCondition condition, gpointer data)
{
  SpTerminal *self = data;
  gssize written = write (fd, self->input->str, self->input->len);

  if (written >= 0 || errno != EAGAIN || condition != G_IO_OUT)
    g_string_erase (self->input, 0, written);
  if (self->input->len == 0)
    self->input_watch = 0;
  return self->input_watch != 0;
}

static void
on_typed (SpTerminal *self, const char *text, guint length)
{
  g_mutex_lock (&self->mutex);
  self->typed_at = g_get_monotonic_time ();
  g_mutex_unlock (&self->mutex);

  if (self->master < 0)
    return;

  g_string_append_len (self->input, text, length);
  if (self->input_watch == 0)
    self->input_watch = g_unix_fd_add (self->master, G_IO_OUT, send_input, self);
}

gboolean
sp_terminal_has_output (SpTerminal *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return self->has_output;
}

gboolean
sp_terminal_had_input (SpTerminal *self)
{
  return self->typed_at != 0;
}

GtkWidget *
sp_terminal_create_view (SpTerminal *self)
{
  GtkWidget *earlier = gtk_widget_get_parent (GTK_WIDGET (self->vte));

  if (earlier != NULL)
    gtk_scrolled_window_set_child (GTK_SCROLLED_WINDOW (earlier), NULL);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->vte, "hscrollbar-policy",
                       GTK_POLICY_NEVER, "vexpand", TRUE, "css-classes",
                       (const char *[]){ "terminal", NULL }, NULL);
}

static gboolean
on_window_key (GtkEventControllerKey *keys, guint key, guint code, GdkModifierType state)
{
  GtkWidget *window = gtk_event_controller_get_widget (GTK_EVENT_CONTROLLER (keys));
  GtkWidget *focus = gtk_window_get_focus (GTK_WINDOW (window));
  GdkModifierType held = state & gtk_accelerator_get_default_mod_mask ();

  if (!VTE_IS_TERMINAL (focus))
    return GDK_EVENT_PROPAGATE;

  key = gdk_keyval_to_lower (key);
  if (held == (GDK_CONTROL_MASK | GDK_SHIFT_MASK) && key == GDK_KEY_c)
    vte_terminal_copy_clipboard_format (VTE_TERMINAL (focus), VTE_FORMAT_TEXT);
  else if (held == (GDK_CONTROL_MASK | GDK_SHIFT_MASK) && key == GDK_KEY_v)
    vte_terminal_paste_clipboard (VTE_TERMINAL (focus));
  else if (key == GDK_KEY_F6)
    g_signal_emit_by_name (window, "move-focus",
                           held == GDK_SHIFT_MASK ? GTK_DIR_TAB_BACKWARD : GTK_DIR_TAB_FORWARD);
  else
    return held == GDK_CONTROL_MASK && g_unichar_isalpha (gdk_keyval_to_unicode (key)) &&
           vte_terminal_get_input_enabled (VTE_TERMINAL (focus)) &&
           gtk_event_controller_key_forward (keys, focus);
  return GDK_EVENT_STOP;
}

void
sp_terminal_share_keys (GtkWindow *window)
{
  GtkEventController *keys = gtk_event_controller_key_new ();

  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  g_signal_connect (keys, "key-pressed", G_CALLBACK (on_window_key), NULL);
  gtk_widget_add_controller (GTK_WIDGET (window), keys);
}

static void
follow_style (VteTerminal *vte)
{
  /* VTE's own blue cannot be read on a dark background, nor its yellow on a light one. */
  static const char *const colors[2][8] = {
    { "#241f31", "#c01c28", "#1b7f4d", "#9c6e03", "#1a5fb4", "#813d9c", "#0a7d8c", "#9a9996" },
    { "#5e5c64", "#f66151", "#57e389", "#f8e45c", "#62a0ea", "#dc8add", "#5bc8d8", "#deddda" },
  };
  static const GdkRGBA light = { 1, 1, 1, 1 }, dark = { 0.12F, 0.12F, 0.12F, 1 };
  gboolean is_dark = adw_style_manager_get_dark (adw_style_manager_get_default ());
  GdkRGBA palette[G_N_ELEMENTS (colors[0])];

  for (guint i = 0; i < G_N_ELEMENTS (palette); i++)
    gdk_rgba_parse (&palette[i], colors[is_dark][i]);
  vte_terminal_set_colors (vte, is_dark ? &light : &dark, is_dark ? &dark : &light, palette,
                           G_N_ELEMENTS (palette));
}

static void
sp_terminal_finalize (GObject *object)
{
  SpTerminal *self = SP_TERMINAL (object);

  sp_terminal_close (self);
  g_object_unref (self->vte);
  g_string_free (self->input, TRUE);
  g_string_free (self->pending, TRUE);
  g_mutex_clear (&self->mutex);
  G_OBJECT_CLASS (sp_terminal_parent_class)->finalize (object);
}

static void
sp_terminal_class_init (SpTerminalClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_terminal_finalize;
}

static void
sp_terminal_init (SpTerminal *self)
{
  const char *label = _("Terminal of the program");

  g_mutex_init (&self->mutex);
  self->master = -1;
  self->input = g_string_new (NULL);
  self->pending = g_string_new (NULL);
  self->vte = g_object_ref_sink (
      g_object_new (VTE_TYPE_TERMINAL, "scrollback-lines", MAX_LINES, "input-enabled", FALSE,
                    "font-scale", 0.9, "backspace-binding", VTE_ERASE_ASCII_DELETE,
                    "cursor-blink-mode", VTE_CURSOR_BLINK_OFF, "audible-bell", FALSE,
                    "enable-fallback-scrolling", FALSE, "scroll-unit-is-pixels", TRUE, NULL));
  sp_compat_name (self->vte, label);

  follow_style (self->vte);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark",
                           G_CALLBACK (follow_style), self->vte, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->vte, "commit", G_CALLBACK (on_typed), self, G_CONNECT_SWAPPED);

  /* VTE has no signal for its size, but this one follows each change of it. */
  g_signal_connect_object (self->vte, "contents-changed", G_CALLBACK (tell_size), self,
                           G_CONNECT_SWAPPED);
}

SpTerminal *
sp_terminal_new (void)
{
  return g_object_new (SP_TYPE_TERMINAL, NULL);
}
