/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "runs/sp-choices.h"
#include "runs/sp-command-line.h"
#include "sp-settings.h"

static const char *const texts[] = { "target", "host",  "command",  "directory", "environment",
                                     "cgroup", "event", "services", NULL };

/* The first of these are also properties of SpRecordOptions, of the same type. */
static const char *const others[] = {
  "frequency",    "off-cpu",        "memprof",    "trace-functions",
  "use-trace-fd", "scheduler",      "journal",    "session-bus",
  "system-bus",   "frame-pointers", "stack-size", "delay",
  "duration",     "counters",       "energy",     NULL
};
#define N_SHARED 9

const char *
sp_choices_get_text (GVariant *choices, const char *key)
{
  const char *text = "";

  g_variant_lookup (choices, key, "&s", &text);
  return text;
}

static void
put_text (GVariantDict *dict, const char *key, const char *text)
{
  g_variant_dict_insert_value (dict, key,
                               g_variant_new_take_string (g_utf8_make_valid (text ?: "", -1)));
}

/* The app may be started somewhere else the next time. */
static GVariant *
finish_with_directory (GVariantDict *dict)
{
  const char *host = "", *directory = "";

  g_variant_dict_lookup (dict, "host", "&s", &host);
  g_variant_dict_lookup (dict, "directory", "&s", &directory);
  if (host[0] == 0 && directory[0] != '~')
    {
      g_autofree char *absolute = g_canonicalize_filename (directory, NULL);

      put_text (dict, "directory", absolute);
    }

  return g_variant_ref_sink (g_variant_dict_end (dict));
}

GVariant *
sp_choices_from_settings (GSettings *settings)
{
  GVariantDict dict;

  g_variant_dict_init (&dict, NULL);
  for (const char *const *key = texts; *key != NULL; key++)
    {
      g_autofree char *text = g_strstrip (sp_settings_get_text (settings, *key));

      put_text (&dict, *key, text);
    }

  for (const char *const *key = others; *key != NULL; key++)
    {
      g_autoptr (GVariant) value = g_settings_get_value (settings, *key);

      g_variant_dict_insert_value (&dict, *key, value);
    }

  return finish_with_directory (&dict);
}

static void
put_words (GVariantDict *dict, const char *key, char **words)
{
  g_autofree char *line = words != NULL ? sp_command_line_join ((const char *const *) words) : NULL;

  put_text (dict, key, line);
}

GVariant *
sp_choices_from_options (SpRecordOptions *options)
{
  g_auto (GStrv) command = NULL, environment = NULL;
  g_autofree char *host = NULL, *cgroup = NULL, *event = NULL, *unwind = NULL;
  double delay, duration;
  gboolean whole_system;
  guint stack_size;
  GVariantDict dict;

  g_object_get (options, "command", &command, "environment", &environment, "host", &host, "cgroup",
                &cgroup, "event", &event, "unwind", &unwind, "delay", &delay, "duration", &duration,
                "whole-system", &whole_system, "stack-size", &stack_size, NULL);

  g_variant_dict_init (&dict, NULL);
  put_text (&dict, "target",
            command != NULL                  ? "command"
            : whole_system || cgroup != NULL ? "system"
                                             : "processes");
  put_words (&dict, "command", command);
  put_words (&dict, "environment", environment);
  put_text (&dict, "host", host);
  put_text (&dict, "cgroup", cgroup);
  put_text (&dict, "event", event);
  g_variant_dict_insert (&dict, "frame-pointers", "b", g_strcmp0 (unwind, "fp") == 0);
  g_variant_dict_insert (&dict, "stack-size", "u", stack_size / 1024);
  g_variant_dict_insert (&dict, "delay", "u", (guint) ceil (delay));
  g_variant_dict_insert (&dict, "duration", "u", (guint) ceil (duration));

  for (guint i = 0; i < N_SHARED; i++)
    {
      g_auto (GValue) value = G_VALUE_INIT;

      g_object_get_property (G_OBJECT (options), others[i], &value);
      g_variant_dict_insert_value (&dict, others[i],
                                   G_VALUE_HOLDS_UINT (&value)
                                       ? g_variant_new_uint32 (g_value_get_uint (&value))
                                       : g_variant_new_boolean (g_value_get_boolean (&value)));
    }

  return finish_with_directory (&dict);
}

GVariant *
sp_choices_from_document (SpDocument *document)
{
  const char *command = sp_document_lookup_metadata (document, "command");
  GVariantDict dict;

  if (command == NULL)
    return NULL;

  g_variant_dict_init (&dict, NULL);
  put_text (&dict, "target", "command");
  put_text (&dict, "command", command);
  put_text (&dict, "event", sp_document_lookup_metadata (document, "event"));
  g_variant_dict_insert (&dict, "memprof", "b",
                         sp_document_lookup_metric (document, "leaked", NULL) != NULL);
  g_variant_dict_insert (&dict, "trace-functions", "b",
                         sp_document_lookup_metric (document, "trace", NULL) != NULL);
  return g_variant_ref_sink (g_variant_dict_end (&dict));
}

GVariant *
sp_choices_add_variable (GVariant *choices, const char *variable)
{
  g_auto (GStrv) parts = g_strsplit (variable, "=", 2);
  g_auto (GStrv) environment = NULL;
  g_autofree char *value = NULL;
  const char *addition = parts[1] ?: "", *before;
  GVariantDict dict;

  g_shell_parse_argv (sp_choices_get_text (choices, "environment"), NULL, &environment, NULL);
  before = g_environ_getenv (environment, parts[0]) ?: g_getenv (parts[0]);
  if (before == NULL || addition[0] != '-')
    value = g_strdup (addition);
  else
    value = strstr (before, addition) != NULL ? g_strdup (before)
                                              : g_strjoin (" ", before, addition, NULL);
  environment = g_environ_setenv (environment, parts[0], value, TRUE);

  g_variant_dict_init (&dict, choices);
  put_words (&dict, "environment", environment);
  return g_variant_ref_sink (g_variant_dict_end (&dict));
}

GVariant *
sp_choices_mask (GVariant *choices)
{
  GVariantDict dict;

  g_variant_dict_init (&dict, choices);
  for (const char *const *key = texts; *key != NULL; key++)
    {
      g_autofree char *masked = sp_mask_secrets (sp_choices_get_text (choices, *key));

      if (!g_str_equal (masked, sp_choices_get_text (choices, *key)))
        put_text (&dict, *key, masked);
    }

  return g_variant_ref_sink (g_variant_dict_end (&dict));
}

static void
apply_keys (GVariant *choices, GSettings *settings, const char *const *keys)
{
  g_autoptr (GSettingsSchema) schema = NULL;

  g_object_get (settings, "settings-schema", &schema, NULL);
  for (; *keys != NULL; keys++)
    {
      g_autoptr (GSettingsSchemaKey) key = g_settings_schema_get_key (schema, *keys);
      g_autoptr (GVariant) value =
          g_variant_lookup_value (choices, *keys, g_settings_schema_key_get_value_type (key));

      if (value == NULL || !g_settings_schema_key_range_check (key, value))
        g_settings_reset (settings, *keys);
      else if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
        sp_settings_set_text (settings, *keys, g_variant_get_string (value, NULL));
      else
        g_settings_set_value (settings, *keys, value);
    }
}

void
sp_choices_apply (GVariant *choices, GSettings *settings)
{
  apply_keys (choices, settings, texts);
  apply_keys (choices, settings, others);
}
