/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fleet/sp-cli-http.h"
#include "sp-gzip-stream.h"

#include <dlfcn.h>
#include <libsoup/soup.h>

#define TIMEOUT_SECONDS 300
#define MAX_COMPLAINT 400

struct _SpCliHttp
{
  GUri *uri;
  char *name;
  char *password;
  char *authorization;
  char *tenant;
  SoupSession *session;
};

/* libsoup is loaded on first use, because linking its dozen libraries would slow the start of every
 * other command.
 */
static struct
{
  typeof (soup_session_new_with_options) *session_new_with_options;
  typeof (soup_session_send) *session_send;
  typeof (soup_message_new) *message_new;
  typeof (soup_message_add_flags) *message_add_flags;
  typeof (soup_message_get_request_headers) *message_get_request_headers;
  typeof (soup_message_get_status) *message_get_status;
  typeof (soup_message_headers_replace) *message_headers_replace;
  typeof (soup_message_set_request_body_from_bytes) *message_set_request_body_from_bytes;
} soup;

static gpointer
load_library (gpointer unused)
{
  void *handle = dlopen ("libsoup-3.0.so.0", RTLD_NOW | RTLD_LOCAL);

#define LOAD(name) (soup.name = dlsym (handle, "soup_" #name)) != NULL
  if (handle != NULL && LOAD (session_new_with_options) && LOAD (session_send) &&
      LOAD (message_new) && LOAD (message_add_flags) && LOAD (message_get_request_headers) &&
      LOAD (message_get_status) && LOAD (message_headers_replace) &&
      LOAD (message_set_request_body_from_bytes))
    return handle;
#undef LOAD

  return NULL;
}

SpCliHttp *
sp_cli_http_new (const char *url, GError **error)
{
  static GOnce once = G_ONCE_INIT;
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);
  const char *problem = NULL;
  SpCliHttp *self;

  /* The error does not quote the URL, which may contain a password. */
  if (uri == NULL || g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == 0 ||
      !g_strv_contains ((const char *[]){ "http", "https", NULL }, g_uri_get_scheme (uri)))
    problem = "a server's URL must look like http://HOST:PORT or https://HOST";
  else if (g_uri_get_userinfo (uri) != NULL ||
           strstr (g_uri_get_query (uri) ?: "", "password=") != NULL)
    problem = "credentials in a URL can be seen by every user. Give them with --credentials FILE, "
              "or in the environment";
  else if (g_once (&once, load_library, NULL) == NULL)
    problem = "talking to a server needs libsoup 3 (libsoup-3.0.so.0), which is not installed";

  if (problem != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, problem);
      return NULL;
    }

  self = g_new0 (SpCliHttp, 1);
  self->name = g_uri_to_string_partial (uri, G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
  self->uri = g_steal_pointer (&uri);
  return self;
}

void
sp_cli_http_free (SpCliHttp *self)
{
  g_clear_object (&self->session);
  g_uri_unref (self->uri);
  g_free (self->name);
  g_free (self->password);
  g_free (self->authorization);
  g_free (self->tenant);
  g_free (self);
}

static const char *
look_up (GHashTable *credentials, const char *service, const char *suffix)
{
  g_autofree char *key = g_strconcat (service, suffix, NULL);

  return g_hash_table_lookup (credentials, key);
}

gboolean
sp_cli_http_log_in (SpCliHttp *self, GHashTable *credentials, const char *service, GError **error)
{
  const char *user = look_up (credentials, service, "_USER");

  self->password = g_strdup (look_up (credentials, service, "_PASSWORD"));
  self->tenant = g_strdup (look_up (credentials, service, "_TENANT"));
  if (self->tenant != NULL && strpbrk (self->tenant, "\r\n") != NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, "%s_TENANT has a line break",
                   service);
      return FALSE;
    }

  if (user != NULL || self->password != NULL)
    {
      g_autofree char *pair = g_strconcat (user ?: "default", ":", self->password, NULL);
      g_autofree char *encoded = g_base64_encode ((const guchar *) pair, strlen (pair));

      self->authorization = g_strconcat ("Basic ", encoded, NULL);
    }

  return TRUE;
}

const char *
sp_cli_http_get_name (SpCliHttp *self)
{
  return self->name;
}

static char *
build_url (SpCliHttp *self, const SpCliRequest *request)
{
  GString *url = g_string_new (self->name);
  const char *query = g_uri_get_query (self->uri);

  while (url->str[url->len - 1] == '/')
    g_string_truncate (url, url->len - 1);
  if (request->path == NULL || !g_str_has_suffix (url->str, request->path))
    g_string_append (url, request->path ?: "/");

  g_string_append_printf (url, "?%s", query ?: "");
  for (const char *const *pair = request->parameters; *pair != NULL; pair += 2)
    {
      g_string_append_printf (url, "%s%s=", url->str[url->len - 1] != '?' ? "&" : "", pair[0]);
      g_string_append_uri_escaped (url, pair[1], NULL, FALSE);
    }

  return g_string_free (url, FALSE);
}

static GBytes *
compress (GBytes *bytes)
{
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) stream = sp_gzip_stream_new (memory, 1);

  g_output_stream_write_all (stream, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), NULL,
                             NULL, NULL);
  g_output_stream_close (stream, NULL, NULL);
  g_output_stream_close (memory, NULL, NULL);
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
}

/* Makes an error from the server's response, which may echo what it was sent, credentials included.
 */
static void
set_server_error (SpCliHttp *self,
                  guint status,
                  GInputStream *body,
                  GCancellable *cancellable,
                  GError **error)
{
  char start[8 * MAX_COMPLAINT] = "";
  gboolean refuses_login;
  g_autoptr (GString) text = NULL;

  g_input_stream_read_all (body, start, sizeof start - 1, NULL, cancellable, NULL);
  text = g_string_new (start);

  /* Newer versions of ClickHouse name the cause, under a status that has other causes too. */
  refuses_login = status == 401 || strstr (start, "AUTHENTICATION_FAILED") != NULL;
  if (self->password != NULL && *self->password != 0)
    g_string_replace (text, self->password, "…", 0);
  if (self->authorization != NULL)
    g_string_replace (text, self->authorization + strlen ("Basic "), "…", 0);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s %s status %u: %.*s", self->name,
               refuses_login ? "refused the user name or password, with" : "answered with", status,
               (int) MIN (strcspn (text->str, "\n"), MAX_COMPLAINT), text->str);
}

GInputStream *
sp_cli_http_post (SpCliHttp *self, SpCliRequest *request, GCancellable *cancellable, GError **error)
{
  g_autofree char *url = build_url (self, request);
  g_autoptr (GObject) object = (GObject *) soup.message_new ("POST", url);
  g_autoptr (GBytes) body =
      request->compresses ? compress (request->body) : g_bytes_ref (request->body);
  SoupMessage *message = (SoupMessage *) object;
  SoupMessageHeaders *headers = soup.message_get_request_headers (message);
  g_autoptr (GInputStream) answer = NULL;

  if (self->session == NULL)
    self->session = soup.session_new_with_options ("timeout", TIMEOUT_SECONDS, "proxy-resolver",
                                                   NULL, "user-agent", "sysprof-sp", NULL);

  /* Do not follow redirections, which would send the credentials elsewhere. Use a new connection,
   * because libsoup may send a request twice on a reused one. But do not ask to close it: on an
   * error, ClickHouse would then reset it instead of reading the rest and answering.
   */
  soup.message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT | SOUP_MESSAGE_NEW_CONNECTION);
  soup.message_set_request_body_from_bytes (message, "application/octet-stream", body);
  if (request->compresses)
    soup.message_headers_replace (headers, "Content-Encoding", "gzip");
  if (self->authorization != NULL)
    soup.message_headers_replace (headers, "Authorization", self->authorization);
  if (self->tenant != NULL)
    soup.message_headers_replace (headers, "X-Scope-OrgID", self->tenant);
  if (request->on_reached != NULL)
    g_signal_connect_swapped (message, "wrote-headers", G_CALLBACK (request->on_reached),
                              request->user_data);

  answer = soup.session_send (self->session, message, cancellable, error);
  request->status = answer != NULL ? soup.message_get_status (message) : 0;
  if (answer == NULL)
    g_prefix_error (error, "cannot reach %s: ", self->name);
  else if (SOUP_STATUS_IS_SUCCESSFUL (request->status))
    return g_steal_pointer (&answer);
  else
    set_server_error (self, request->status, answer, cancellable, error);

  return NULL;
}
