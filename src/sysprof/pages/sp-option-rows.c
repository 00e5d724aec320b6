/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "pages/sp-option-rows.h"

/* The type and range of the setting decide the control. */
typedef struct
{
  const char *key;
  const char *title;
  const char *explanation;
  int step;
  const char *const *targets; /* for which it is offered, or NULL for all */
} Option;

static const char *const only_command[] = { "command", NULL };
static const char *const command_or_processes[] = { "command", "processes", NULL };

static const char *const events[] = {
  "cpu-clock",
  "page-faults",
  "major-faults",
  "context-switches",
  "cpu-migrations",
  "cycles",
  "instructions",
  "cache-references",
  "cache-misses",
  "branches",
  "branch-misses",
  "stalled-cycles-frontend",
  "stalled-cycles-backend",
  "L1-dcache-load-misses",
  "L1-icache-load-misses",
  "LLC-load-misses",
  "dTLB-load-misses",
  "iTLB-load-misses",
  NULL,
};

static const Option sampling_options[] = {
  { "frequency", N_ ("Samples per Second"),
    N_ ("More show finer detail, and slow the program more"), 100 },
  { "event", N_ ("Event"), N_ ("What to sample; most need a processor that counts them") },
  { "frame-pointers", N_ ("Frame Pointers Only"),
    N_ ("Cheaper, but cuts stacks short in most programs") },
  { "stack-size", N_ ("Stack Copy"), N_ ("KiB read per sample; more if stacks are truncated"), 8 },
  { "delay", N_ ("Delay"), N_ ("Seconds to wait before sampling, to skip start-up"), 1 },
  { "duration", N_ ("Time Limit"), N_ ("Seconds until recording stops; 0 for no limit"), 1 },
  { NULL },
};

static const Option extra_options[] = {
  { "off-cpu", N_ ("Waiting Time"), N_ ("Where threads sleep, block or wait for a CPU") },
  { "counters", N_ ("System Counters"), N_ ("CPU, memory, disk, network and battery over time") },
  { "energy", N_ ("Energy"), N_ ("The power that the processor draws, where it tells") },
  { "memprof", N_ ("Allocations"), N_ ("Who allocates memory and who leaks it; slows the program"),
    .targets = command_or_processes },
  { "trace-functions", N_ ("Function Calls"),
    N_ ("Every call in code built with -finstrument-functions"), .targets = only_command },
  { "use-trace-fd", N_ ("The Program’s Own Capture"), N_ ("What it writes to SYSPROF_TRACE_FD"),
    .targets = only_command },
  { "scheduler", N_ ("Scheduling"), N_ ("Which thread ran on which CPU") },
  { "journal", N_ ("System Log"), N_ ("What the journal receives meanwhile") },
  { "session-bus", N_ ("Session Bus"),
    N_ ("D-Bus messages between your programs, with their contents") },
  { "system-bus", N_ ("System Bus"),
    N_ ("D-Bus messages of system services, with their contents") },
  { "services", N_ ("Services"), N_ ("Marks from bus names such as org.gnome.Shell") },
  { NULL },
};

static gboolean
fits_target (GSettings *settings, const Option *option)
{
  g_autofree char *target = g_settings_get_string (settings, "target");

  return option->targets == NULL || g_strv_contains (option->targets, target);
}

static void
set_subtitle (AdwExpanderRow *row, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  adw_expander_row_set_subtitle (row, markup);
}

static GString *
next_part (GString *text)
{
  return g_string_append (text, text->len > 0 ? " · " : "");
}

/* Options are remembered between runs, so the row summarizes them while it is collapsed. */
static void
summarize_sampling (AdwExpanderRow *row, const char *key, GSettings *settings)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *event = g_settings_get_string (settings, "event");
  guint frequency = g_settings_get_uint (settings, "frequency");
  guint delay = g_settings_get_uint (settings, "delay");
  guint duration = g_settings_get_uint (settings, "duration");

  g_string_printf (text, ngettext ("%'u sample a second", "%'u samples a second", frequency),
                   frequency);
  if (event[0] != '\0' && !g_str_equal (event, "cpu-clock"))
    g_string_append (next_part (text), event);
  if (g_settings_get_boolean (settings, "frame-pointers"))
    g_string_append (next_part (text), _("frame pointers only"));
  if (delay > 0)
    g_string_append_printf (next_part (text), _("starts after %u s"), delay);
  if (duration > 0)
    g_string_append_printf (next_part (text), _("stops after %u s"), duration);
  else
    g_string_append (next_part (text), _("no time limit"));
  set_subtitle (row, text->str);
}

static void
summarize_extras (AdwExpanderRow *row, const char *key, GSettings *settings)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const Option *option = extra_options; option->key != NULL; option++)
    {
      g_autoptr (GVariant) value = g_settings_get_value (settings, option->key);
      gboolean is_on = g_variant_is_of_type (value, G_VARIANT_TYPE_BOOLEAN)
                           ? g_variant_get_boolean (value)
                           : g_variant_get_string (value, NULL)[0] != '\0';

      if (is_on && fits_target (settings, option))
        g_string_append (next_part (text), _(option->title));
    }
  set_subtitle (row, text->len > 0 ? text->str : _("Nothing but samples"));
}

static void
follow_target (GtkWidget *row, const char *key, GSettings *settings)
{
  gtk_widget_set_visible (row,
                          fits_target (settings, g_object_get_data (G_OBJECT (row), "option")));
}

static GtkWidget *
spin_button_new (GSettingsSchemaKey *key, int step)
{
  g_autoptr (GVariant) range = g_settings_schema_key_get_range (key);
  g_autoptr (GVariant) limits = NULL;
  g_autoptr (GListModel) controllers = NULL;
  GtkWidget *button;
  guint low, high;

  g_variant_get (range, "(&sv)", NULL, &limits);
  g_variant_get (limits, "(uu)", &low, &high);
  button = gtk_spin_button_new_with_range (low, high, step);
  gtk_editable_set_width_chars (GTK_EDITABLE (button), 6);

  /* Scrolling the page must not change a number that passes under the pointer. */
  controllers = gtk_widget_observe_controllers (button);
  for (guint i = 0; i < g_list_model_get_n_items (controllers); i++)
    {
      g_autoptr (GtkEventController) controller = g_list_model_get_item (controllers, i);

      if (GTK_IS_EVENT_CONTROLLER_SCROLL (controller))
        gtk_event_controller_set_propagation_phase (controller, GTK_PHASE_NONE);
    }
  return button;
}

static GtkWidget *
row_new (GSettings *settings, GSettingsSchema *schema, const Option *option)
{
  g_autoptr (GSettingsSchemaKey) key = g_settings_schema_get_key (schema, option->key);
  gboolean is_switch =
      g_variant_type_equal (g_settings_schema_key_get_value_type (key), G_VARIANT_TYPE_BOOLEAN);
  GtkWidget *control = is_switch          ? gtk_switch_new ()
                       : option->step > 0 ? spin_button_new (key, option->step)
                                          : g_object_new (GTK_TYPE_ENTRY, "width-chars", 15,
                                                          "max-width-chars", 15, NULL);
  GtkWidget *row = g_object_new (ADW_TYPE_ACTION_ROW, "title",
                                 _(option->title), "subtitle",
                                    _(option->explanation), "activatable-widget", control, NULL);

  gtk_widget_set_valign (control, GTK_ALIGN_CENTER);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), control);
  g_settings_bind (settings, option->key, control,
                   is_switch          ? "active"
                   : option->step > 0 ? "value"
                                      : "text",
                   G_SETTINGS_BIND_DEFAULT);
  if (option->targets != NULL)
    {
      g_object_set_data (G_OBJECT (row), "option", (gpointer) option);
      g_signal_connect_object (settings, "changed::target", G_CALLBACK (follow_target), row,
                               G_CONNECT_SWAPPED);
      follow_target (row, NULL, settings);
    }
  return row;
}

static gboolean
show_event (GValue *position, GVariant *event, gpointer list)
{
  const char *name = g_variant_get_string (event, NULL);
  guint i = 0;

  while (name[0] != '\0' && gtk_string_list_get_string (list, i) != NULL &&
         !g_str_equal (gtk_string_list_get_string (list, i), name))
    i++;

  /* One that was given as a flag, or by an earlier version, joins the list. */
  if (gtk_string_list_get_string (list, i) == NULL)
    gtk_string_list_append (list, name);
  g_value_set_uint (position, i);
  return TRUE;
}

static GVariant *
store_event (const GValue *position, const GVariantType *type, gpointer list)
{
  return g_variant_new_string (gtk_string_list_get_string (list, g_value_get_uint (position))
                                   ?: "");
}

static GtkWidget *
event_row_new (GSettings *settings, const Option *option)
{
  GtkStringList *list = gtk_string_list_new (events);
  GtkWidget *row = g_object_new (ADW_TYPE_COMBO_ROW, "model", list, NULL);

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), _(option->title));
  adw_action_row_set_subtitle (ADW_ACTION_ROW (row), _(option->explanation));
  g_settings_bind_with_mapping (settings, option->key, row, "selected", G_SETTINGS_BIND_DEFAULT,
                                show_event, store_event, list, g_object_unref);
  return row;
}

static void
reset (GObject *row, GSettings *settings)
{
  for (const Option *option = g_object_get_data (row, "options"); option->key != NULL; option++)
    g_settings_reset (settings, option->key);
}

static void
add_group (GtkListBox *list,
           GSettings *settings,
           const char *title,
           const Option *options,
           void (*summarize) (AdwExpanderRow *row, const char *key, GSettings *settings))
{
  AdwExpanderRow *group = g_object_new (ADW_TYPE_EXPANDER_ROW, "title", title, NULL);
  GtkWidget *reset_row = g_object_new (ADW_TYPE_ACTION_ROW, "title",
                                       _("Reset to Defaults"), "activatable", TRUE, NULL);
  g_autoptr (GSettingsSchema) schema = NULL;

  g_object_get (settings, "settings-schema", &schema, NULL);
  for (const Option *option = options; option->key != NULL; option++)
    adw_expander_row_add_row (group, g_str_equal (option->key, "event")
                                         ? event_row_new (settings, option)
                                         : row_new (settings, schema, option));

  adw_action_row_add_suffix (ADW_ACTION_ROW (reset_row),
                             gtk_image_new_from_icon_name ("edit-undo-symbolic"));
  g_object_set_data (G_OBJECT (reset_row), "options", (gpointer) options);
  g_signal_connect_object (reset_row, "activated", G_CALLBACK (reset), settings, 0);
  adw_expander_row_add_row (group, reset_row);

  g_signal_connect_object (settings, "changed", G_CALLBACK (summarize), group, G_CONNECT_SWAPPED);
  summarize (group, NULL, settings);
  gtk_list_box_append (list, GTK_WIDGET (group));
}

void
sp_option_rows_add (GtkListBox *list, GSettings *settings)
{
  add_group (list, settings, _("Sampling"), sampling_options, summarize_sampling);
  add_group (list, settings, _("Also Record"), extra_options, summarize_extras);
}
