/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fleet/sp-cli-fleet.h"
#include "output/sp-cli-message.h"

#define FIRST_PAUSE (G_USEC_PER_SEC / 2)
#define LONGEST_PAUSE (300 * G_USEC_PER_SEC)
#define FAREWELL (5 * G_USEC_PER_SEC)

struct _SpCliUploader
{
  SpStore *store;
  SpCliHttp *server;
  char *url;
  SpCliSendFunc send;
  GCancellable *cancellable;
  GThread *thread;

  GMutex lock;
  GCond cond;
  gboolean has_news;
  gboolean is_leaving;
  gboolean has_left;
  char *failure; /* the last error message, or NULL after a success */
  char *refusal; /* why the last profile was set aside, if that was since the start */
};

/* A profile counts once, however many of its parts are given up. */
static void
set_aside (gpointer data, const SpStoreEntry *entry, const GError *error)
{
  SpCliUploader *self = data;
  guint64 n_before = sp_cli_bookmark_get (self->store, self->url, SP_CLI_BOOKMARK_N_SET_ASIDE);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (sp_cli_bookmark_get (self->store, self->url, SP_CLI_BOOKMARK_SET_ASIDE) == entry->serial)
    return;

  sp_cli_notice ("the profile %s is set aside, and is not sent again: %s", entry->id,
                 error->message);
  sp_cli_bookmark_set (self->store, self->url, SP_CLI_BOOKMARK_SET_ASIDE, entry->serial, NULL);
  sp_cli_bookmark_set (self->store, self->url, SP_CLI_BOOKMARK_N_SET_ASIDE, n_before + 1, NULL);
  g_free (self->refusal);
  self->refusal = g_strdup (error->message);
}

static SpCliDelivery
ship (SpCliUploader *self, SpStoreEntry *entry, GError **error)
{
  g_autoptr (SpDocument) document = sp_store_load (self->store, entry, self->cancellable, error);
  g_autoptr (GPtrArray) labels = g_ptr_array_new ();

  /* Give up on a profile that is gone or damaged. Other errors, such as a lack of memory or
   * descriptors, are worth a retry.
   */
  if (document == NULL)
    return (*error)->code == G_IO_ERROR_NOT_FOUND || (*error)->code == G_IO_ERROR_INVALID_DATA ||
                   (*error)->code == G_IO_ERROR_NOT_SUPPORTED ||
                   (*error)->code == G_IO_ERROR_PARTIAL_INPUT
               ? SP_CLI_GIVEN_UP
               : SP_CLI_RETRY;

  for (guint i = 0; i < sp_document_get_n_metadata (document); i++)
    if (g_str_equal (sp_document_get_metadata (document, i)->key, "label"))
      g_ptr_array_add (labels, (gpointer) sp_document_get_metadata (document, i)->value);

  return self->send (self->server,
                     &(SpCliShipment){ self->store, entry, document,
                                       sp_document_lookup_metadata (document, "hostname") ?: "",
                                       labels, self->url, set_aside, self },
                     self->cancellable, error);
}

static gboolean
ship_waiting (SpCliUploader *self, GError **error)
{
  g_autoptr (GPtrArray) entries = sp_store_list (self->store);
  guint64 done = sp_cli_bookmark_get (self->store, self->url, SP_CLI_BOOKMARK_DONE);

  for (guint i = 0; i < entries->len; i++)
    {
      SpStoreEntry *entry = entries->pdata[i];

      if (entry->is_raw || entry->serial <= done)
        continue;

      if (ship (self, entry, error) == SP_CLI_RETRY)
        return FALSE;

      if (*error != NULL)
        set_aside (self, entry, *error);
      g_clear_error (error);

      if (!sp_cli_bookmark_set (self->store, self->url, SP_CLI_BOOKMARK_DONE, entry->serial, error))
        return FALSE;
    }

  return TRUE;
}

/* Call with the lock held. */
static void
set_failure (SpCliUploader *self, const GError *error)
{
  if (error != NULL && g_strcmp0 (error->message, self->failure) != 0)
    sp_cli_notice ("%s. Profiles wait in the store", error->message);
  else if (error == NULL && self->failure != NULL)
    sp_cli_notice ("%s has caught up", sp_cli_http_get_name (self->server));

  g_free (self->failure);
  self->failure = error != NULL ? g_strdup (error->message) : NULL;
}

static gpointer
upload_thread (gpointer data)
{
  SpCliUploader *self = data;
  gint64 pause = 0;

  g_mutex_lock (&self->lock);
  while (!self->has_left)
    {
      gboolean is_last = self->is_leaving;
      g_autoptr (GError) error = NULL;
      gint64 next_try;

      self->has_news = FALSE;
      g_mutex_unlock (&self->lock);
      pause = ship_waiting (self, &error) ? 0 : CLAMP (pause * 2, FIRST_PAUSE, LONGEST_PAUSE);
      g_mutex_lock (&self->lock);

      set_failure (self, error);
      self->has_left = is_last;

      /* The pause is randomized, so that the machines of a fleet do not all retry at once. */
      next_try =
          g_get_monotonic_time () + (gint64) ((double) pause * g_random_double_range (0.5, 1));
      while (!self->is_leaving && pause > 0 &&
             g_cond_wait_until (&self->cond, &self->lock, next_try))
        continue;
      while (!self->is_leaving && pause == 0 && !self->has_news)
        g_cond_wait (&self->cond, &self->lock);
    }

  g_cond_broadcast (&self->cond);
  g_mutex_unlock (&self->lock);
  return NULL;
}

SpCliUploader *
sp_cli_uploader_new (SpStore *store, SpCliHttp *server, const char *url, SpCliSendFunc send)
{
  SpCliUploader *self = g_new (SpCliUploader, 1);

  *self =
      (SpCliUploader){ g_object_ref (store), server, g_strdup (url), send, g_cancellable_new () };
  g_mutex_init (&self->lock);
  g_cond_init (&self->cond);

  /* Write the bookmarks now, so that the store's quota counts the space that they take. */
  for (SpCliBookmark which = 0; which < SP_CLI_N_BOOKMARKS; which++)
    sp_cli_bookmark_set (store, url, which, sp_cli_bookmark_get (store, url, which), NULL);
  self->thread = g_thread_new ("sp-upload", upload_thread, self);
  return self;
}

void
sp_cli_uploader_free (SpCliUploader *self)
{
  gint64 deadline = g_get_monotonic_time () + FAREWELL;

  g_mutex_lock (&self->lock);
  self->is_leaving = TRUE;
  g_cond_broadcast (&self->cond);
  while (!self->has_left && g_cond_wait_until (&self->cond, &self->lock, deadline))
    continue;
  g_mutex_unlock (&self->lock);

  g_cancellable_cancel (self->cancellable);
  g_thread_join (self->thread);

  g_object_unref (self->cancellable);
  g_object_unref (self->store);
  sp_cli_http_free (self->server);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->cond);
  g_free (self->url);
  g_free (self->refusal);
  g_free (self->failure);
  g_free (self);
}

void
sp_cli_uploader_wake (SpCliUploader *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->has_news = TRUE;
  g_cond_broadcast (&self->cond);
}

char *
sp_cli_uploader_describe (SpCliUploader *self, const GPtrArray *entries)
{
  guint64 done = sp_cli_bookmark_get (self->store, self->url, SP_CLI_BOOKMARK_DONE);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  guint64 last = sp_cli_bookmark_get (self->store, self->url, SP_CLI_BOOKMARK_SET_ASIDE);
  guint64 n_set_aside = sp_cli_bookmark_get (self->store, self->url, SP_CLI_BOOKMARK_N_SET_ASIDE);
  GString *text = g_string_new (NULL);
  const char *last_id = NULL;
  guint n_waiting = 0;

  for (guint i = 0; i < entries->len; i++)
    {
      const SpStoreEntry *entry = entries->pdata[i];

      n_waiting += entry->serial > done;
      last_id = entry->serial == last ? entry->id : last_id;
    }

  g_string_printf (text, "%u waiting for %s", n_waiting, sp_cli_http_get_name (self->server));
  if (self->failure != NULL)
    g_string_append_printf (text, "; %s", self->failure);
  if (n_set_aside > 0)
    g_string_append_printf (text, "; %" G_GUINT64_FORMAT " set aside", n_set_aside);
  if (n_set_aside > 0 && last_id != NULL)
    g_string_append_printf (text, ", last %s", last_id);
  if (self->refusal != NULL)
    g_string_append_printf (text, ": %s", self->refusal);
  return g_string_free (text, FALSE);
}
