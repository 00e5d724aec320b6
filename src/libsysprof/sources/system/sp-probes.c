/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <string.h>
#include <unistd.h>

#include "sources/system/sp-probes-private.h"

#define POWER_SUPPLY "sys/class/power_supply"
#define POWERCAP "sys/class/powercap"

/* Cuts the next line off @text, which may be NULL. */
static char *
next_line (char **text)
{
  return *text != NULL && **text != 0 ? strsep (text, "\n") : NULL;
}

/* Reads @n numbers, of which missing ones are 0. Their sums may wrap, as in the kernel. */
static void
scan_numbers (char *text, guint64 *numbers, guint n)
{
  for (guint i = 0; i < n; i++)
    numbers[i] = g_ascii_strtoull (text, &text, 10);
}

static void
probe_cpu_use (SpCounterSet *set)
{
  char *text = sp_counter_set_read (set, "proc/stat"), *line;

  while ((line = next_line (&text)) != NULL && g_str_has_prefix (line, "cpu"))
    {
      const char *cpu = strsep (&line, " ") + strlen ("cpu");
      g_autofree char *name =
          cpu[0] != 0 ? g_strconcat ("Total CPU ", cpu, NULL) : g_strdup ("Combined");
      /* user, nice, system, idle, iowait, irq, softirq, steal; guests are counted in user. */
      guint64 ticks[8];
      double busy, idle;

      if (line == NULL)
        continue;

      scan_numbers (line, ticks, G_N_ELEMENTS (ticks));
      busy = sp_counter_set_change (set, ticks[0] + ticks[1] + ticks[2] + ticks[5] + ticks[6],
                                    "busy %s", cpu);
      idle = sp_counter_set_change (set, ticks[3] + ticks[4] + ticks[7], "idle %s", cpu);

      /* The kernel's iowait may run backwards. */
      if (busy + MAX (idle, 0) > 0)
        sp_counter_set_add_double (set, "CPU Percent", name, "Time that was not idle",
                                   100.0 * MAX (busy, 0) / (busy + MAX (idle, 0)));
    }
}

static void
probe_cpu_frequency (SpCounterSet *set)
{
  const GPtrArray *policies = sp_counter_set_list (set, "sys/devices/system/cpu/cpufreq");
  const GPtrArray *entries = sp_counter_set_list (set, "sys/devices/system/cpu");

  for (guint i = 0; policies->len > 0 && i < entries->len; i++)
    {
      const char *entry = entries->pdata[i];
      g_autofree char *name = NULL;
      gint64 now, maximum;

      if (!g_str_has_prefix (entry, "cpu") || !g_ascii_isdigit (entry[3]))
        continue;

      name = g_strconcat ("CPU ", entry + 3, NULL);
      now = sp_counter_set_read_number (set, "sys/devices/system/cpu/%s/cpufreq/scaling_cur_freq",
                                        entry);
      maximum = sp_counter_set_read_number (
          set, "sys/devices/system/cpu/%s/cpufreq/cpuinfo_max_freq", entry);
      if (now >= 0 && maximum > 0)
        sp_counter_set_add_double (set, "CPU Frequency", name, "Percent of the maximum",
                                   100.0 * now / maximum);
    }
}

void
sp_probe_cpu (SpCounterSet *set)
{
  probe_cpu_use (set);
  probe_cpu_frequency (set);
}

void
sp_probe_memory (SpCounterSet *set)
{
  char *text = sp_counter_set_read (set, "proc/meminfo"), *line;
  gint64 total = -1, available = -1;

  while ((line = next_line (&text)) != NULL)
    {
      const char *key = strsep (&line, ":");
      gint64 bytes = line != NULL ? 1024 * g_ascii_strtoull (line, NULL, 10) : 0;

      if (g_str_equal (key, "MemTotal"))
        total = bytes;
      else if (g_str_equal (key, "MemAvailable"))
        available = bytes;
      else if (g_str_equal (key, "Cached"))
        sp_counter_set_add_integer (set, "Memory", "Cached", "Bytes of files in memory", bytes);
    }

  if (total < 0 || available < 0)
    return;

  /* GNOME Sysprof 3.46 reads this counter as a double. */
  sp_counter_set_add_double (set, "Memory", "Used", "Bytes that the whole system uses",
                             total - available);
  sp_counter_set_add_integer (set, "Memory", "Available", "Bytes that programs could still get",
                              available);
}

void
sp_probe_resident (SpCounterSet *set, const GArray *pids)
{
  guint64 pages = 0;

  for (guint i = 0; i < pids->len; i++)
    {
      char *text = sp_counter_set_read (set, "proc/%d/statm", g_array_index (pids, gint32, i));
      guint64 sizes[2] = { 0 };

      if (text != NULL)
        scan_numbers (text, sizes, G_N_ELEMENTS (sizes));
      pages += sizes[1];
    }

  if (pages > 0)
    sp_counter_set_add_integer (set, "Memory", "Target RSS",
                                "Resident bytes of the recorded processes", pages * getpagesize ());
}

/* Viewers expect both counters of a device to be present, so they are added together. A device that
 * has never been active gets neither.
 */
static void
add_pair (SpCounterSet *set,
          const char *category,
          const char *const names[2],
          const char *device,
          const guint64 values[2],
          gboolean active)
{
  for (guint i = 0; i < 2; i++)
    {
      g_autofree char *name = g_strdup_printf ("%s (%s)", names[i], device);

      if (active || sp_counter_set_has (set, category, name))
        sp_counter_set_add_integer (set, category, name, device, values[i]);
    }
}

void
sp_probe_disk (SpCounterSet *set)
{
  static const char *const names[] = { "Total Reads", "Total Writes" };
  const GPtrArray *devices = sp_counter_set_list (set, "sys/block");
  guint64 combined[2] = { 0 };
  gboolean any = FALSE;

  for (guint i = 0; i < devices->len; i++)
    {
      const char *device = devices->pdata[i];
      g_autofree char *hardware = g_strdup_printf ("sys/block/%s/device", device);
      guint64 fields[5], changes[2];
      char *text;

      /* Skip loop, RAID and device-mapper devices. Their I/O is counted again by the disks below
       * them.
       */
      if (sp_counter_set_list (set, hardware)->len == 0 ||
          (text = sp_counter_set_read (set, "sys/block/%s/stat", device)) == NULL)
        continue;

      scan_numbers (text, fields, G_N_ELEMENTS (fields));
      for (guint j = 0; j < 2; j++)
        {
          changes[j] = sp_counter_set_change (set, fields[4 * j], "%s %s", names[j], device);
          changes[j] = MAX ((gint64) changes[j], 0);
          combined[j] += changes[j];
        }

      add_pair (set, "Disk", names, device, changes, changes[0] + changes[1] > 0);
      any = TRUE;
    }

  add_pair (set, "Disk", names, "Combined", combined, any);
}

void
sp_probe_network (SpCounterSet *set)
{
  static const char *const names[] = { "RX Bytes", "TX Bytes" };
  char *text = sp_counter_set_read (set, "proc/net/dev"), *line;
  guint64 combined[2] = { 0 };
  gboolean any = FALSE;

  while ((line = next_line (&text)) != NULL)
    {
      char *device = strsep (&line, ":");
      guint64 fields[9];

      if (line == NULL)
        continue;

      g_strstrip (device);
      scan_numbers (line, fields, G_N_ELEMENTS (fields));
      add_pair (set, "Network", names, device, (guint64[]){ fields[0], fields[8] },
                sp_counter_set_change (set, fields[0] + fields[8], "bytes %s", device) != 0);
      combined[0] += fields[0];
      combined[1] += fields[8];
      any = TRUE;
    }

  for (guint i = 0; any && i < 2; i++)
    sp_counter_set_add_integer (set, "Network", names[i], "Combined", combined[i]);
}

/* In µAh, or -1. */
static gint64
read_charge (SpCounterSet *set, const char *supply)
{
  gint64 charge = sp_counter_set_read_number (set, POWER_SUPPLY "/%s/charge_now", supply);
  gint64 energy, voltage;

  if (charge >= 0)
    return charge;

  energy = sp_counter_set_read_number (set, POWER_SUPPLY "/%s/energy_now", supply);
  voltage = sp_counter_set_read_number (set, POWER_SUPPLY "/%s/voltage_min_design", supply);
  return energy >= 0 && voltage > 0 ? (gint64) (1e6 * energy / voltage) : -1;
}

void
sp_probe_battery (SpCounterSet *set)
{
  const GPtrArray *supplies = sp_counter_set_list (set, POWER_SUPPLY);
  gint64 combined = -1;

  for (guint i = 0; i < supplies->len; i++)
    {
      const char *supply = supplies->pdata[i];
      gint64 charge;

      if (g_strcmp0 (sp_counter_set_read (set, POWER_SUPPLY "/%s/type", supply), "Battery\n") !=
              0 ||
          (charge = read_charge (set, supply)) < 0)
        continue;

      sp_counter_set_add_integer (set, "Battery Charge", supply, "Charge in µAh", charge);
      combined = MAX (combined, 0) + charge;
    }

  if (combined >= 0)
    sp_counter_set_add_integer (set, "Battery Charge", "Combined", "Charge in µAh", combined);
}

/* Microjoules since the last round, or -1. */
static gint64
read_energy (SpCounterSet *set, const char *zone)
{
  gint64 total = sp_counter_set_read_number (set, POWERCAP "/%s/energy_uj", zone);
  gint64 change = total >= 0 ? sp_counter_set_change (set, total, "energy %s", zone) : -1;

  if (total >= 0 && change < 0)
    change += sp_counter_set_read_number (set, POWERCAP "/%s/max_energy_range_uj", zone);

  return change;
}

void
sp_probe_energy (SpCounterSet *set)
{
  static const struct
  {
    const char *prefix;
    const char *name;
  } domains[] = { { "package", "Package Watt" },
                  { "core", "Core Watt" },
                  { "uncore", "GFX Watt" },
                  { "dram", "RAM Watt" } };
  const GPtrArray *zones = sp_counter_set_list (set, POWERCAP);
  double seconds = sp_counter_set_get_interval (set);

  for (guint d = 0; d < G_N_ELEMENTS (domains); d++)
    {
      gint64 sum = -1;

      for (guint i = 0; i < zones->len; i++)
        {
          const char *zone = zones->pdata[i];
          /* The intel-rapl-mmio zones are skipped, because they measure the same energy again. */
          const char *name = g_str_has_prefix (zone, "intel-rapl:")
                                 ? sp_counter_set_read (set, POWERCAP "/%s/name", zone)
                                 : NULL;
          gint64 energy = name != NULL && g_str_has_prefix (name, domains[d].prefix)
                              ? read_energy (set, zone)
                              : -1;

          if (energy >= 0)
            sum = MAX (sum, 0) + energy;
        }

      if (sum >= 0 && seconds > 0)
        sp_counter_set_add_double (set, "RAPL", domains[d].name, "Watts, over all packages",
                                   sum / 1e6 / seconds);
    }
}
