/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/json/sp-json-tree-private.h"

/* Each dialect is known by one or two keys at the top. */
static const struct
{
  const char *name;
  const char *keys[2];
  void (*read) (SpNamedProfile *profile, const SpJsonValue *root);
} dialects[] = {
  { "chrome-trace", { "traceEvents", "traceEvents" }, sp_read_chrome_trace },
  { "cpuprofile", { "nodes", "startTime" }, sp_read_cpuprofile },
  { "cpuprofile", { "head", "timestamps" }, sp_read_cpuprofile },
  { "heapprofile", { "head", "head" }, sp_read_heapprofile },
  { "speedscope", { "shared", "profiles" }, sp_read_speedscope },
  { "firefox", { "meta", "threads" }, sp_read_firefox },
};

gboolean
sp_looks_like_json (const guint8 *head, gsize size)
{
  g_autofree char *text = g_strndup ((const char *) head, MIN (size, 256));

  return g_regex_match_simple ("\\A(\xef\xbb\xbf)?\\s*(\\[\\s*)?\\{\\s*[\"}]", text, G_REGEX_RAW,
                               0);
}

SpDocument *
sp_import_json (const SpImport *import, GError **error)
{
  g_autofree char *damage = NULL;
  g_autoptr (SpJsonTree) tree = sp_json_tree_read (import->input, &damage, error);
  const SpJsonValue *root = tree != NULL ? sp_json_tree_get_root (tree) : NULL;

  if (tree == NULL)
    return NULL;

  /* Firefox's older developer tools wrap the profile. */
  if (sp_json_get (sp_json_get (root, "profile"), "threads") != NULL)
    root = sp_json_get (root, "profile");

  for (guint i = 0; i < G_N_ELEMENTS (dialects); i++)
    if (sp_json_get (sp_json_at (root, 0), "ph") != NULL ||
        (sp_json_get (root, dialects[i].keys[0]) && sp_json_get (root, dialects[i].keys[1])))
      {
        g_auto (SpNamedProfile) profile = sp_named_profile_make (import, dialects[i].name);

        if (damage != NULL)
          sp_document_builder_set_damage (profile.builder, "%s", damage);
        dialects[i].read (&profile, root);
        return sp_named_profile_finish (&profile, "cpu", error);
      }

  if (damage != NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "cannot read %s: %s", import->name,
                   damage);
      return NULL;
    }

  return sp_import_refuse (
      import->input,
      sp_json_get (root, "snapshot") != NULL
          ? "a heap snapshot, which has objects but no stacks. Record with `node --heap-prof`"
          : "JSON of an unknown kind",
      error);
}
