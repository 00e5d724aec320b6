/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-helper-command.h"

struct _SpHelperCommand
{
  GObject parent_instance;

  GPid pid;
  char *line;
};

static void source_iface_init (SpSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (SpHelperCommand,
                               sp_helper_command,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE, source_iface_init))

static void
sp_helper_command_prepare (SpSource *source)
{
  SpHelperCommand *self = SP_HELPER_COMMAND (source);
  SpRecording *recording = sp_source_get_recording (source);
  SpTargets *targets = sp_recording_get_targets (recording);

  targets->spawned = self->pid;
  targets->command = g_strdup (self->line);
  sp_tracker_await_exec (sp_recording_lock_tracker (recording), self->pid);
  sp_recording_unlock_tracker (recording);
}

static void
source_iface_init (SpSourceInterface *iface)
{
  iface->prepare = sp_helper_command_prepare;
  iface->start = sp_source_emit_finished;
  iface->stop = sp_source_emit_finished;
}

static void
sp_helper_command_finalize (GObject *object)
{
  g_free (SP_HELPER_COMMAND (object)->line);

  G_OBJECT_CLASS (sp_helper_command_parent_class)->finalize (object);
}

static void
sp_helper_command_class_init (SpHelperCommandClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_helper_command_finalize;
}

static void
sp_helper_command_init (SpHelperCommand *self)
{
}

SpSource *
sp_helper_command_new (GPid pid, const char *line)
{
  SpHelperCommand *self = g_object_new (SP_TYPE_HELPER_COMMAND, NULL);

  self->pid = pid;
  self->line = line[0] != 0 ? g_strdup (line) : NULL;
  return SP_SOURCE (self);
}

void
sp_helper_command_set_cpu_time (SpHelperCommand *self, GVariant *cpu_time)
{
  SpRecording *recording = sp_source_get_recording (SP_SOURCE (self));
  const gint64 most = G_MAXINT64 / 4;
  gint64 own, system, children;

  g_variant_get (cpu_time, "(xxx)", &own, &system, &children);
  if (recording != NULL)
    sp_recording_get_targets (recording)->spawned_cpu_time =
        (SpCpuTimes){ CLAMP (own, 0, most), CLAMP (system, 0, most), CLAMP (children, 0, most) };
}
