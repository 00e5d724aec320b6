/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "runs/sp-choices.h"
#include "runs/sp-command-line.h"
#include "runs/sp-recipe.h"
#include "runs/sp-terminal.h"
#include "sp-settings.h"

SpRecipe *
sp_recipe_new (SpRecordOptions *options)
{
  SpRecipe *self = g_rc_box_new0 (SpRecipe);
  g_auto (GStrv) command = NULL;
  g_autofree char *cgroup = NULL, *host = NULL;
  gboolean whole_system;

  self->options = g_object_ref (options);
  g_object_get (options, "command", &command, "cgroup", &cgroup, "whole-system", &whole_system,
                "host", &host, NULL);
  self->choices = sp_choices_from_options (options);
  self->is_remote = host != NULL && host[0] != 0;
  self->launches = command != NULL && command[0] != NULL;

  if (self->launches)
    {
      g_auto (GStrv) masked = sp_mask_secret_arguments ((const char *const *) command);
      g_autofree char *line = sp_command_line_join ((const char *const *) masked);
      g_autofree char *program = g_path_get_basename (command[0]);

      sp_recipe_set_names (self, program, line);
    }
  else if (cgroup != NULL)
    {
      g_autofree char *name = g_path_get_basename (cgroup);

      sp_recipe_set_names (self, name, cgroup);
    }
  else if (whole_system)
    sp_recipe_set_names (self, _("Whole System"), _("Every process, and the kernel"));
  else
    sp_recipe_set_names (self, _("Running Processes"), _("All of their threads"));
  return self;
}

SpRecipe *
sp_recipe_ref (SpRecipe *self)
{
  return g_rc_box_acquire (self);
}

static void
recipe_clear (gpointer data)
{
  SpRecipe *self = data;

  g_object_unref (self->options);
  g_variant_unref (self->choices);
  g_free (self->name);
  g_free (self->description);
}

void
sp_recipe_unref (SpRecipe *self)
{
  g_rc_box_release_full (self, recipe_clear);
}

void
sp_recipe_set_names (SpRecipe *self, const char *name, const char *description)
{
  const char *host = sp_choices_get_text (self->choices, "host");
  g_autofree char *placed = g_strconcat (host, self->is_remote ? ": " : "", description, NULL);

  g_free (self->name);
  g_free (self->description);
  self->name = g_strdelimit (g_utf8_make_valid (name, -1), "\r\n", ' ');
  self->description = g_strdelimit (g_utf8_make_valid (placed, -1), "\r\n", ' ');
}

gboolean
sp_recipe_can_authorize (SpRecipe *self)
{
  g_autofree char *event = NULL;

  g_object_get (self->options, "event", &event, NULL);
  return !g_str_has_suffix (event ?: "", ":u") && sp_record_options_can_authorize (self->options);
}

static char *
read_text (GSettings *settings, const char *key)
{
  return g_strstrip (sp_settings_get_text (settings, key));
}

/* Each of @keys is also a property of the options. */
static void
copy_switches (GSettings *settings, SpRecordOptions *options, const char *const *keys)
{
  for (; *keys != NULL; keys++)
    g_object_set (options, *keys, g_settings_get_boolean (settings, *keys), NULL);
}

static void
set_extras (GSettings *settings, SpRecordOptions *options)
{
  gboolean counters = g_settings_get_boolean (settings, "counters");
  g_autofree char *services = read_text (settings, "services");
  g_auto (GStrv) names = g_regex_split_simple ("[\\s,]+", services, 0, 0);

  copy_switches (
      settings, options,
      (const char *[]){ "off-cpu", "scheduler", "journal", "session-bus", "system-bus", NULL });
  if (services[0] != '\0')
    g_object_set (options, "services", names, NULL);

  if (g_settings_get_boolean (settings, "energy"))
    {
      g_autofree char *usual = NULL;
      g_autofree char *kinds = NULL;

      g_object_get (options, "counters", &usual, NULL);
      kinds = g_strjoin (",", "energy", counters ? usual : NULL, NULL);
      g_object_set (options, "counters", kinds, NULL);
    }
  else if (!counters)
    g_object_set (options, "counters", "none", NULL);
}

static SpRecipe *
new_for_command (GSettings *settings, SpRecordOptions *options, GError **error)
{
  g_autofree char *line = read_text (settings, "command");
  g_autofree char *variables = read_text (settings, "environment");
  g_autofree char *directory = read_text (settings, "directory");
  g_autofree char *host = read_text (settings, "host");
  g_autofree char *program = sp_command_line_get_program (line);
  g_auto (GStrv) command = NULL;
  g_auto (GStrv) environment = NULL;
  g_autoptr (GStrvBuilder) all = g_strv_builder_new ();
  SpRecipe *self;

  if ((command = sp_command_line_parse (line, error)) == NULL ||
      (environment = sp_command_line_parse_environment (variables, error)) == NULL)
    return NULL;

  /* Only the other machine knows where its home folder is. Commands start there. */
  if (host[0] != '\0' && strchr (line, '~') != NULL)
    {
      g_strfreev (command);
      command = g_strdupv ((char *[]){ "/bin/sh", "-c", line, NULL });
    }

  g_strv_builder_add (all, SP_TERMINAL_ENVIRONMENT);
  g_strv_builder_addv (all, (const char **) environment);
  g_strfreev (environment);
  environment = g_strv_builder_end (all);
  g_object_set (options, "command", command, "environment", environment, NULL);
  copy_switches (settings, options,
                 (const char *[]){ "memprof", "trace-functions", "use-trace-fd", NULL });
  if (host[0] != '\0')
    g_object_set (options, "directory",
                  directory + (directory[0] == '~' ? strspn (directory, "~/") : 0), NULL);
  else if (directory[0] != '\0')
    {
      g_autoptr (GFile) file =
          directory[0] == '~' ? g_file_parse_name (directory) : g_file_new_for_path (directory);

      g_object_set (options, "directory", g_file_peek_path (file), NULL);
    }

  self = sp_recipe_new (options);
  sp_recipe_set_names (self, program, line);
  return self;
}

static SpRecipe *
new_for_processes (GSettings *settings,
                   SpRecordOptions *options,
                   GPtrArray *processes,
                   GError **error)
{
  g_autoptr (GString) description = g_string_new (NULL);
  g_autofree char *several = NULL;
  SpRecipe *self;

  if (processes->len == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _("Select at least one process from the list."));
      return NULL;
    }

  for (guint i = 0; i < processes->len; i++)
    {
      SpProcessInfo *process = processes->pdata[i];

      sp_record_options_add_pid (options, sp_process_info_get_pid (process));
      g_string_append_printf (description, "%s%s (%d)", i > 0 ? ", " : "",
                              sp_process_info_get_name (process),
                              sp_process_info_get_pid (process));
    }

  copy_switches (settings, options, (const char *[]){ "memprof", NULL });
  several =
      g_strdup_printf (ngettext ("%u Process", "%u Processes", processes->len), processes->len);
  self = sp_recipe_new (options);
  sp_recipe_set_names (
      self, processes->len == 1 ? sp_process_info_get_name (processes->pdata[0]) : several,
      description->str);
  return self;
}

static SpRecipe *
new_for_target (GSettings *settings, GPtrArray *processes, GError **error)
{
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();
  g_autoptr (SpSymbolOptions) symbols = sp_settings_create_symbol_options ();
  g_autofree char *target = read_text (settings, "target");
  g_autofree char *event = read_text (settings, "event");
  g_autofree char *host = read_text (settings, "host");
  g_autofree char *cgroup = read_text (settings, "cgroup");

  /* The sysroot is for captures made elsewhere, and no download may hold up a recording. */
  sp_symbol_options_set_debuginfod (symbols, FALSE);
  sp_symbol_options_set_sysroot (symbols, NULL);
  g_object_set (options, "authorize", TRUE, "host", host, "symbol-options", symbols, "frequency",
                g_settings_get_uint (settings, "frequency"), "unwind",
                g_settings_get_boolean (settings, "frame-pointers") ? "fp" : "auto", "stack-size",
                g_settings_get_uint (settings, "stack-size") * 1024, "delay",
                (double) g_settings_get_uint (settings, "delay"), "duration",
                (double) g_settings_get_uint (settings, "duration"), NULL);
  if (event[0] != '\0')
    g_object_set (options, "event", event, NULL);
  set_extras (settings, options);

  if (g_str_equal (target, "command"))
    return new_for_command (settings, options, error);
  if (g_str_equal (target, "processes"))
    return new_for_processes (settings, options, processes, error);

  if (cgroup[0] != '\0')
    g_object_set (options, "cgroup", cgroup, NULL);
  else
    g_object_set (options, "whole-system", TRUE, NULL);
  return sp_recipe_new (options);
}

SpRecipe *
sp_recipe_new_from_settings (GSettings *settings, GPtrArray *processes, GError **error)
{
  SpRecipe *self = new_for_target (settings, processes, error);

  if (self != NULL)
    {
      g_variant_unref (self->choices);
      self->choices = sp_choices_from_settings (settings);
    }
  return self;
}
