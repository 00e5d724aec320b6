/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-recording-private.h"

#define SP_SAMPLER_DEFAULT_FREQUENCY 999
#define SP_SAMPLER_MAX_FREQUENCY 100000
#define SP_SAMPLER_DEFAULT_STACK_SIZE 32768
#define SP_SAMPLER_MIN_STACK_SIZE 256
/* The size of a perf_event record is a 16-bit number. */
#define SP_SAMPLER_MAX_STACK_SIZE 65528
#define SP_SAMPLER_MAX_RING_SIZE (1u << 28)

/* What was asked for. See the properties of SpSamplerSource. */
typedef struct
{
  char *event;
  guint frequency;
  guint64 period;
  gboolean frame_pointers;
  gboolean scheduler;
  gboolean off_cpu;
  gboolean resident;
  guint stack_size;
  guint ring_size;

  /* These two follow from the name of the sampler. */
  gboolean follows_only; /* "none": only processes and their mappings are recorded */
  gboolean is_automatic; /* "auto": the sampler may call on another for what it cannot see */
} SpSamplerConfig;

/* One way to take samples. A new sampler is a folder with one of these, and a line in the table of
 * sp-sampler.c. All functions are called from the recording's main context.
 */
typedef struct
{
  const char *name;

  /* Begins to follow the recording's targets and @pids, and writes `sp.recording.1`. Returns the
   * state that the other functions take, or NULL with @error set.
   */
  gpointer (*create) (const SpSamplerConfig *config,
                      SpRecording *recording,
                      const GArray *pids,
                      GError **error);

  /* A failure costs only that target, and gives a notice. */
  void (*add_pid) (gpointer state, GPid pid);

  void (*start) (gpointer state);

  /* Takes the wakeup @done (nullable), and triggers it after the last frame. */
  void (*stop) (gpointer state, GSource *done);

  /* Stops, and waits for the last frame. */
  void (*free) (gpointer state);
} SpSampler;

extern const SpSampler sp_perf_sampler;
extern const SpSampler sp_timer_sampler;
extern const SpSampler sp_suspend_sampler;

/* Whether only perf_event can do what @config asks for. */
gboolean sp_sampler_config_needs_perf (const SpSamplerConfig *config);

/* Whether @name is a sampler, "auto" or "none", and can do what @config asks for. */
gboolean sp_sampler_check (const char *name, const SpSamplerConfig *config, GError **error);

/* The sampler for a @name that passes that check. If it stands in for perf_event, @reason
 * (optional) is set to why, as a phrase.
 */
const SpSampler *sp_sampler_choose (const char *name, const SpSamplerConfig *config, char **reason);
