/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/sp-sampler-private.h"

#include "sources/perf/sp-perf-event-name-private.h"
#include "sources/perf/sp-perf-setup-private.h"

static const SpSampler *const samplers[] = {
  &sp_perf_sampler,
  &sp_timer_sampler,
  &sp_suspend_sampler,
};

static const SpSampler *
find_sampler (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (samplers); i++)
    if (g_str_equal (samplers[i]->name, name))
      return samplers[i];

  return NULL;
}

gboolean
sp_sampler_config_needs_perf (const SpSamplerConfig *config)
{
  return (!g_str_equal (config->event, "cpu-clock") &&
          !g_str_equal (config->event, "task-clock")) ||
         config->period != 0 || config->scheduler;
}

gboolean
sp_sampler_check (const char *name, const SpSamplerConfig *config, GError **error)
{
  const SpSampler *sampler = find_sampler (name);
  gboolean needs_perf = sp_sampler_config_needs_perf (config);
  gboolean is_none = g_str_equal (name, "none");
  SpPerfEventKind kind;

  if (sampler == NULL && !is_none && !g_str_equal (name, "auto"))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "there is no sampler named “%s”. Use auto, perf, timer, suspend or none", name);
  else if (is_none && needs_perf)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                         "events and the scheduler's slices need a sampler");
  else if (sampler != NULL && sampler != &sp_perf_sampler && needs_perf)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "the %s sampler goes by time alone. Other events, a period and the scheduler's "
                 "slices need the sampler perf",
                 name);
  else
    return sp_perf_event_name_parse (config->event, &kind, error);

  return FALSE;
}

const SpSampler *
sp_sampler_choose (const char *name, const SpSamplerConfig *config, char **reason)
{
  const SpSampler *named = find_sampler (name);
  g_autofree char *denial = NULL;

  if (named != NULL)
    return named;

  if (sp_sampler_config_needs_perf (config) || (denial = sp_perf_explain_denial ()) == NULL)
    return &sp_perf_sampler;

  if (reason != NULL)
    *reason = g_steal_pointer (&denial);
  return &sp_timer_sampler;
}
