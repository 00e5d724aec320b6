/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <gio/gunixinputstream.h>
#include <glib-unix.h>
#include <stdio.h>

#include "sp-test-browser.h"
#include "support/sp-test.h"

struct _SpTestBrowser
{
  GSubprocess *process;
  int commands;
  GDataInputStream *replies;
  char *session;
  int last_id;
  char *loaded; /* the id of the last navigation that was completed */
};

static JsonObject *
receive (SpTestBrowser *self)
{
  g_autofree char *text = g_data_input_stream_read_upto (self->replies, "", 1, NULL, NULL, NULL);
  g_autoptr (JsonNode) message = NULL;
  JsonObject *parameters = NULL;

  if (text == NULL)
    g_error ("Chromium quit: %s", sp_test_output ("cat chromium.log"));

  g_data_input_stream_read_byte (self->replies, NULL, NULL);
  message = json_from_string (text, NULL);
  if (strstr (text, "\"method\":\"Page.lifecycleEvent\"") != NULL)
    parameters = json_object_get_object_member (json_node_get_object (message), "params");

  if (parameters != NULL &&
      g_str_equal (json_object_get_string_member (parameters, "name"), "load"))
    {
      g_free (self->loaded);
      self->loaded = g_strdup (json_object_get_string_member (parameters, "loaderId"));
    }

  if (strstr (text, "\"exceptionDetails\":") != NULL ||
      json_object_has_member (json_node_get_object (message), "error"))
    g_error ("Chromium reports: %s", text);

  return json_node_dup_object (message);
}

/* The parameters are members of a JSON object. Returns @member of the result, unless it is NULL. */
static JsonNode *G_GNUC_PRINTF (4, 5)
    call (SpTestBrowser *self, const char *member, const char *method, const char *format, ...)
{
  g_autofree char *parameters = NULL;
  va_list args;

  va_start (args, format);
  parameters = g_strdup_vprintf (format, args);
  va_end (args);

  dprintf (self->commands, "{\"id\":%d,\"sessionId\":\"%s\",\"method\":\"%s\",\"params\":{%s}}%c",
           ++self->last_id, self->session != NULL ? self->session : "", method, parameters, '\0');

  for (;;)
    {
      g_autoptr (JsonObject) reply = receive (self);

      if (json_object_get_int_member_with_default (reply, "id", 0) == self->last_id)
        return member != NULL ? json_object_dup_member (
                                    json_object_get_object_member (reply, "result"), member)
                              : NULL;
    }
}

static char *
quote (const char *text)
{
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), text);

  return json_to_string (node, FALSE);
}

static void
launch (SpTestBrowser *self)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  g_autofree char *home = g_get_current_dir ();
  g_autoptr (GInputStream) replies = NULL;
  g_autoptr (GError) error = NULL;
  int to[2], from[2];

  g_assert_true (g_unix_open_pipe (to, FD_CLOEXEC, NULL) &&
                 g_unix_open_pipe (from, FD_CLOEXEC, NULL));
  g_subprocess_launcher_take_fd (launcher, to[0], 3);
  g_subprocess_launcher_take_fd (launcher, from[1], 4);
  g_subprocess_launcher_set_stderr_file_path (launcher, "chromium.log");
  g_subprocess_launcher_setenv (launcher, "HOME", home, TRUE);

  self->process = g_subprocess_launcher_spawn (
      launcher, &error, "chromium", "--headless", "--remote-debugging-pipe",
      "--user-data-dir=chromium", "--disable-gpu", "--disable-quic", "--no-first-run",
      "--disable-background-networking", "--disable-component-update", "--disable-sync",
      "--disable-extensions", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-startup-window",
      geteuid () == 0 ? "--no-sandbox" : NULL, NULL);
  g_assert_no_error (error);

  replies = g_unix_input_stream_new (from[0], TRUE);
  self->replies = g_data_input_stream_new (replies);
  self->commands = to[1];
}

SpTestBrowser *
sp_test_browser_new (void)
{
  SpTestBrowser *self = g_new0 (SpTestBrowser, 1);
  g_autoptr (JsonNode) target = NULL;
  g_autoptr (JsonNode) session = NULL;

  launch (self);
  target = call (self, "targetId", "Target.createTarget", "\"url\":\"about:blank\"");
  session = call (self, "sessionId", "Target.attachToTarget",
                  "\"targetId\":\"%s\",\"flatten\":true", json_node_get_string (target));
  self->session = json_node_dup_string (session);

  call (self, NULL, "Page.enable", " ");
  call (self, NULL, "Page.setLifecycleEventsEnabled", "\"enabled\":true");
  call (self, NULL, "Runtime.enable", " ");
  sp_test_browser_resize (self, 1000, 700);
  return self;
}

void
sp_test_browser_free (SpTestBrowser *self)
{
  /* Chromium quits when its pipe closes. */
  close (self->commands);
  g_assert_true (g_subprocess_wait (self->process, NULL, NULL));

  g_object_unref (self->process);
  g_object_unref (self->replies);
  g_free (self->session);
  g_free (self->loaded);
  g_free (self);
}

void
sp_test_browser_open (SpTestBrowser *self, const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autofree char *url = g_strconcat ("file://", absolute, NULL);

  /* Going straight to another fragment of the same file would not load it again. */
  for (guint step = 0; step < 2; step++)
    {
      g_autofree char *quoted = quote (step == 0 ? "about:blank" : url);
      g_autoptr (JsonNode) loader = call (self, "loaderId", "Page.navigate", "\"url\":%s", quoted);

      while (g_strcmp0 (self->loaded, json_node_get_string (loader)) != 0)
        json_object_unref (receive (self));
    }
}

char *
sp_test_browser_evaluate (SpTestBrowser *self, const char *expression)
{
  g_autofree char *script = g_strdup_printf ("Promise.resolve(%s).then(String)", expression);
  g_autofree char *quoted = quote (script);
  g_autoptr (JsonNode) result =
      call (self, "result", "Runtime.evaluate", "\"expression\":%s,\"awaitPromise\":true", quoted);

  return g_strdup (json_object_get_string_member (json_node_get_object (result), "value"));
}

static void
use_mouse (SpTestBrowser *self, const char *event, const char *expression, double part)
{
  g_autofree char *script =
      g_strdup_printf ("(box => `\"x\":${box.x + box.width * %f},\"y\":${box.y + box.height / 2}`)"
                       "((%s).getBoundingClientRect())",
                       part, expression);
  g_autofree char *place = sp_test_browser_evaluate (self, script);

  call (self, NULL, "Input.dispatchMouseEvent",
        "\"type\":\"%s\",%s,\"button\":\"%s\",\"clickCount\":1", event, place,
        g_str_equal (event, "mouseMoved") ? "none" : "left");
}

void
sp_test_browser_drag (SpTestBrowser *self, const char *expression, double from, double to)
{
  use_mouse (self, "mouseMoved", expression, from);
  use_mouse (self, "mousePressed", expression, from);
  use_mouse (self, "mouseReleased", expression, to);
}

void
sp_test_browser_point (SpTestBrowser *self, const char *expression, gboolean click)
{
  if (click)
    sp_test_browser_drag (self, expression, 0.5, 0.5);
  else
    use_mouse (self, "mouseMoved", expression, 0.5);
}

void
sp_test_browser_press (SpTestBrowser *self, const char *key)
{
  g_autofree char *quoted = quote (key);

  call (self, NULL, "Input.dispatchKeyEvent", "\"type\":\"keyDown\",\"key\":%s,\"text\":%s", quoted,
        key[1] == '\0' ? quoted : "\"\"");
  call (self, NULL, "Input.dispatchKeyEvent", "\"type\":\"keyUp\",\"key\":%s", quoted);
}

void
sp_test_browser_type (SpTestBrowser *self, const char *text)
{
  for (; *text != '\0'; text++)
    sp_test_browser_press (self, (const char[]){ *text, '\0' });
}

void
sp_test_browser_resize (SpTestBrowser *self, int width, int height)
{
  call (self, NULL, "Emulation.setDeviceMetricsOverride",
        "\"width\":%d,\"height\":%d,\"deviceScaleFactor\":1,\"mobile\":false", width, height);
}

void
sp_test_browser_allow_scripts (SpTestBrowser *self, gboolean allow)
{
  call (self, NULL, "Emulation.setScriptExecutionDisabled", "\"value\":%s",
        allow ? "false" : "true");
}
