/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-cli-collect-config.h"
#include "collect/sp-cli-collect.h"
#include "collect/sp-cli-settings-file.h"
#include "fleet/sp-cli-http.h"
#include "sp-cli-units.h"

/* A smaller limit would not hold the store's own files and one recorded window. */
#define MIN_MAX_SIZE (32 * 1024)

gboolean
sp_cli_check_label (const char *label, GError **error)
{
  gsize length = strspn (label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-");

  if (length > 0 && label[length] == '=' && strlen (label) <= 1024 &&
      g_utf8_validate (label, -1, NULL))
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               "--label takes KEY=VALUE, with letters, digits and _.- in the key, not “%s”", label);
  return FALSE;
}

static gboolean
parse_label (const char *option, const char *text, gpointer data, GError **error)
{
  GPtrArray *labels = ((SpCliCollectConfig *) data)->labels;

  if (!sp_cli_check_label (text, error))
    return FALSE;

  for (guint i = labels->len; i-- > 0;)
    if (strncmp (labels->pdata[i], text, strcspn (text, "=") + 1) == 0)
      g_ptr_array_remove_index (labels, i);

  g_ptr_array_add (labels, g_strdup (text));
  return TRUE;
}

static gboolean
parse_time (const char *option, const char *text, gpointer data, GError **error)
{
  SpCliCollectConfig *self = data;

  return sp_cli_parse_seconds (option, text,
                               g_str_equal (option, "--interval") ? &self->interval
                               : g_str_equal (option, "--window") ? &self->window
                                                                  : &self->max_age,
                               error);
}

static gboolean
parse_size (const char *option, const char *text, gpointer data, GError **error)
{
  SpCliCollectConfig *self = data;

  if (!sp_cli_parse_size (option, text, &self->max_size, error))
    return FALSE;

  if (self->max_size < MIN_MAX_SIZE)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                 "%s must be at least 32K, not “%s”", option, text);
  return self->max_size >= MIN_MAX_SIZE;
}

static gboolean
parse_policy (const char *option, const char *text, gpointer data, GError **error)
{
  SpCliCollectConfig *self = data;

  self->skip_when_full = g_str_equal (text, "skip");
  if (self->skip_when_full || g_str_equal (text, "drop"))
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s takes drop or skip, not “%s”",
               option, text);
  return FALSE;
}

static gboolean
parse_paused (const char *option, const char *text, gpointer data, GError **error)
{
  return ((SpCliCollectConfig *) data)->starts_paused = TRUE;
}

static gboolean
parse_filter (const char *option, const char *text, gpointer data, GError **error)
{
  SpCliCollectConfig *self = data;
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  g_clear_pointer (&self->filter, g_regex_unref);
  if ((self->filter = g_regex_new (valid, 0, 0, error)) == NULL)
    g_prefix_error (error, "%s: ", option);
  return self->filter != NULL;
}

static gboolean
parse_text (const char *option, const char *text, gpointer data, GError **error)
{
  SpCliCollectConfig *self = data;
  char **field = g_str_equal (option, "--store")       ? &self->store
                 : g_str_equal (option, "--upload")    ? &self->upload
                 : g_str_equal (option, "--pyroscope") ? &self->pyroscope
                                                       : &self->credentials;
  g_autoptr (SpCliHttp) server = NULL;

  g_free (*field);
  *field = g_strdup (text);
  return field == &self->store || field == &self->credentials ||
         (server = sp_cli_http_new (text, error)) != NULL;
}

/* Accepts --config and does nothing, because the file was read before the other options. */
static gboolean
skip_config (const char *option, const char *text, gpointer data, GError **error)
{
  return TRUE;
}

#define FLAG(name, parse, value, help)                                         \
  {                                                                            \
    name, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse, help, value \
  }

static const GOptionEntry entries[] = {
  FLAG ("store", parse_text, "DIR", "Where the profiles are kept"),
  FLAG ("config", skip_config, "FILE", "Take options from its NAME = VALUE lines"),
  FLAG ("interval", parse_time, "SECONDS", "From one window to the next (60)"),
  FLAG ("window", parse_time, "SECONDS", "How long each records (5)"),
  FLAG ("max-size", parse_size, "SIZE", "The quota of the store (512M)"),
  FLAG ("max-age", parse_time, "TIME", "Drop profiles that are older (14d)"),
  FLAG ("when-full",
        parse_policy,
        "drop|skip",
        "Drop the oldest periodic profile, or skip windows (drop)"),
  FLAG ("binary-filter", parse_filter, "REGEX", "Keep only the binaries whose path matches"),
  FLAG ("label", parse_label, "KEY=VALUE", "Store this with each profile"),
  { "paused", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_paused,
    "Wait for `collect start` or `collect once`" },
  FLAG ("upload", parse_text, "URL", "Send each profile to ClickHouse"),
  FLAG ("pyroscope", parse_text, "URL", "Send each profile to Grafana Pyroscope"),
  FLAG ("credentials", parse_text, "FILE", "Users and passwords for those"),
  { NULL },
};

static GOptionContext *
create_context (SpCliCollectConfig *self)
{
  GOptionContext *context = g_option_context_new ("--store DIR [-- COMMAND…]");
  GOptionGroup *group = g_option_group_new ("collect", "Options:", "Show the options", self, NULL);

  g_option_context_set_summary (
      context,
      "Records a short window every interval, of COMMAND or of what -p, --cgroup or -a name.");
  g_option_context_set_strict_posix (context, TRUE);
  g_option_group_add_entries (group, entries);
  g_option_context_set_main_group (context, group);
  g_option_context_add_group (context, sp_record_options_create_option_group (self->options));
  return context;
}

static gboolean
is_one_of (const char *value, const char *const *words)
{
  g_autofree char *lower = value != NULL ? g_ascii_strdown (value, -1) : NULL;

  return lower != NULL && g_strv_contains (words, lower);
}

/* Parses @option and its @value as if they were on the command line. Returns whether they were a
 * valid option.
 */
static gboolean
parse_words (SpCliCollectConfig *self, const char *option, const char *value, GError **error)
{
  g_autoptr (GOptionContext) context = create_context (self);
  char *words[] = { (char *) "sysprof-cli", (char *) option, (char *) value, NULL }, **argv = words;
  int argc = value != NULL ? 3 : 2;

  g_option_context_set_help_enabled (context, FALSE);
  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;

  if (argc > 1)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "%s takes true or false, not “%s”",
                 option + 2, value);
  return argc == 1;
}

static gboolean
take_setting (const char *key, const char *value, gpointer data, GError **error)
{
  g_autofree char *option =
      g_strdelimit (g_strconcat ("--", key + strspn (key, "-"), NULL), "_", '-');
  g_auto (SpCliCollectConfig) scratch = { .options = sp_record_options_new (),
                                          .labels = g_ptr_array_new_with_free_func (g_free) };
  g_autoptr (GError) failure = NULL;

  /* An option that parses without a value is a switch, so its value in the file means on or off. */
  if (option[2] != 0 && strchr (option, ' ') == NULL &&
      parse_words (&scratch, option, NULL, &failure))
    {
      if (is_one_of (value, (const char *[]){ "false", "no", "off", "0", NULL }))
        return TRUE;
      if (is_one_of (value, (const char *[]){ "true", "yes", "on", "1", NULL }))
        value = NULL;
    }
  else if (failure == NULL || failure->code == G_OPTION_ERROR_UNKNOWN_OPTION ||
           g_str_equal (option, "--config"))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION,
                   "there is no setting “%s”. Write NAME = VALUE, for an option of `collect run`",
                   key);
      return FALSE;
    }

  return parse_words (data, option, value, error);
}

static gboolean
read_files (SpCliCollectConfig *self, char **argv, GError **error)
{
  for (; *argv != NULL && !g_str_equal (*argv, "--"); argv++)
    {
      const char *path = g_str_equal (*argv, "--config")         ? argv[1]
                         : g_str_has_prefix (*argv, "--config=") ? *argv + strlen ("--config=")
                                                                 : NULL;

      if (path != NULL && !sp_cli_read_settings (path, take_setting, self, error))
        return FALSE;
    }

  return TRUE;
}

gboolean
sp_cli_collect_config_parse (SpCliCollectConfig *self, int argc, char **argv, GError **error)
{
  g_autoptr (GOptionContext) context = NULL;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  self->options = g_object_new (SP_TYPE_RECORD_OPTIONS, "counters", "none", "off-cpu", FALSE, NULL);
  self->labels = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  context = create_context (self);
  if (!read_files (self, argv, error) || !g_option_context_parse (context, &argc, &argv, error))
    return FALSE;

  for (int i = argc > 1 && g_str_equal (argv[1], "--") ? 2 : 1; i < argc; i++)
    g_strv_builder_add (builder, argv[i]);
  self->command = g_strv_builder_end (builder);

  if (self->store == NULL)
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                         "collect run needs --store DIR");
  return self->store != NULL;
}

void
sp_cli_collect_config_clear (SpCliCollectConfig *self)
{
  g_clear_object (&self->options);
  g_clear_pointer (&self->filter, g_regex_unref);
  g_clear_pointer (&self->labels, g_ptr_array_unref);
  g_strfreev (self->command);
  g_free (self->store);
  g_free (self->upload);
  g_free (self->pyroscope);
  g_free (self->credentials);
}
