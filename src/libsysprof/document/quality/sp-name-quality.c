/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The findings about modules that lack names. */

#include "document/quality/sp-quality-private.h"

#include "document/quality/sp-package-private.h"

#define SERIOUS_UNNAMED 0.02

/* Finding a module's package is slow, so it is done only for modules with at least this share. */
#define PACKAGE_SEARCH_SHARE 0.05
#define MAX_LISTED_MODULES 4

static int
compare_unnamed (gconstpointer a, gconstpointer b)
{
  const SpUnnamedCode *first = a;
  const SpUnnamedCode *second = b;

  if (first->self != second->self)
    return first->self > second->self ? -1 : 1;

  if (first->total != second->total)
    return first->total > second->total ? -1 : 1;

  return first->module < second->module ? -1 : 1;
}

static const SpModuleData *
get_module (SpDocument *self, const SpUnnamedCode *unnamed)
{
  return &g_array_index (self->modules, SpModuleData, unnamed->module);
}

static const char *
get_module_name (SpDocument *self, const SpUnnamedCode *unnamed)
{
  return *get_module (self, unnamed)->item.name != '\0' ? get_module (self, unnamed)->item.name
                                                        : "Some code";
}

/* What goes before the item at @position in a list of @n_items. */
static const char *
get_separator (guint position, guint n_items)
{
  return position == 0 ? "" : position + 1 < n_items ? ", " : " and ";
}

/* Whether @module is a file of this machine, so that this machine's packages are relevant to it.
 * Few profiles name their host, so the file itself is checked too.
 */
static gboolean
is_installed_here (SpDocument *self, const SpDocumentModule *module)
{
  const char *host = sp_document_lookup_metadata (self, "hostname");

  return (host == NULL || g_str_equal (host, g_get_host_name ())) &&
         sp_package_file_is_here (module->path, module->build_id);
}

/* The runtimes that write a perf map when a variable asks for it. The first two always need it. */
static const struct
{
  const char *modules;
  const char *name;
  const char *variable;
} map_writers[] = {
  { "/libcoreclr\\.so$", ".NET", "DOTNET_PerfMapEnabled=1" },
  { "/(lib)?ruby[^/]*$", "Ruby 3.3 or later", "RUBYOPT=--yjit-perf" },
  { "/(node|nodejs|libnode\\.so[^/]*)$", "Node.js",
    "NODE_OPTIONS=--perf-basic-prof --interpreted-frames-native-stack" },
  { "/libjvm\\.so$", "Java",
    "JAVA_TOOL_OPTIONS=-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
    "-XX:+DumpPerfMapAtExit" },
};

char *
sp_document_suggest_perf_map (SpDocument *self, SpFinding *finding)
{
  finding->remedy_kind = SP_REMEDY_KIND_PERF_MAP;
  for (guint i = 0; i < G_N_ELEMENTS (map_writers); i++)
    {
      g_autoptr (GRegex) modules = g_regex_new (map_writers[i].modules, G_REGEX_RAW, 0, NULL);

      for (guint j = 0; j < self->modules->len; j++)
        if (g_regex_match (modules, g_array_index (self->modules, SpModuleData, j).item.path, 0,
                           NULL))
          {
            finding->variable = map_writers[i].variable;
            return g_strdup_printf ("For names and callers, give %s the variable \"%s\".",
                                    map_writers[i].name, finding->variable);
          }
    }

  return g_strdup ("Have the program's runtime write a perf map and keep frame pointers.");
}

static char *
suggest_debug_symbols (SpDocument *self, const GArray *group, SpFinding *finding)
{
  const SpModuleData *first = get_module (self, &g_array_index (group, SpUnnamedCode, 0));
  g_autoptr (GPtrArray) packages = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) list = g_string_new (NULL);
  g_autofree char *os_id = NULL;

  for (guint i = 0; i < MIN (group->len, MAX_LISTED_MODULES); i++)
    {
      const SpUnnamedCode *unnamed = &g_array_index (group, SpUnnamedCode, i);
      const SpDocumentModule *module = &get_module (self, unnamed)->item;
      g_autofree char *package = NULL;

      if (unnamed->self >= MAX (SP_FEW_SAMPLES, PACKAGE_SEARCH_SHARE * self->quality.samples) &&
          is_installed_here (self, module))
        package = sp_package_find (SP_DPKG_INFO_DIR, module->path);

      if (package != NULL &&
          !g_ptr_array_find_with_equal_func (packages, package, g_str_equal, NULL))
        g_ptr_array_add (packages, g_steal_pointer (&package));
    }

  if (is_installed_here (self, &first->item))
    os_id = g_get_os_info (G_OS_INFO_KEY_ID);

  for (guint i = 0; i < packages->len; i++)
    g_string_append_printf (list, "%s%s", get_separator (i, packages->len),
                            (char *) packages->pdata[i]);

  finding->server = sp_package_get_debuginfod_url (os_id);
  finding->packages = packages->len > 0 ? sp_document_copy_text (self, list->str)
                      : group->len > 1  ? "their packages"
                                        : "its package";
  return g_strdup_printf ("For names, set DEBUGINFOD_URLS=%s or install the debug symbols of %s, "
                          "and open the profile again.",
                          finding->server, finding->packages);
}

/* Also sets the fields of @finding that tell the same to a program. */
static char *
choose_group_remedy (SpDocument *self, const GArray *group, SpFinding *finding)
{
  const SpModuleData *first = get_module (self, &g_array_index (group, SpUnnamedCode, 0));

  if (first->item.problem == NULL)
    return g_strdup ("Make the profile again, with the debug symbols installed.");

  finding->remedy_kind = first->remedy_kind;
  if (first->remedy != NULL)
    return g_strdup (first->remedy);

  return first->remedy_kind == SP_REMEDY_KIND_PERF_MAP
             ? sp_document_suggest_perf_map (self, finding)
             : suggest_debug_symbols (self, group, finding);
}

/* Appends the names of the modules of @group, except the first, to @summary. */
static void
append_others (SpDocument *self, const GArray *group, GString *summary)
{
  guint n_listed = MIN (group->len, MAX_LISTED_MODULES);
  guint n_items = n_listed - 1 + (group->len > n_listed);

  g_string_append (summary, group->len > 2 ? " So do " : " So does ");
  for (guint i = 1; i < n_listed; i++)
    {
      const SpUnnamedCode *unnamed = &g_array_index (group, SpUnnamedCode, i);
      g_autofree char *share =
          sp_format_finding_share ((double) unnamed->self / self->quality.samples);

      g_string_append_printf (summary, "%s%s (%s)", get_separator (i - 1, n_items),
                              get_module_name (self, unnamed),
                              unnamed->self > 0 ? share : "for callers");
    }

  if (group->len > n_listed)
    g_string_append_printf (summary, " and %u more", group->len - n_listed);
  g_string_append_c (summary, '.');
}

/* Adds a finding for @group: modules that lack names for the same reason, the worst first. */
static void
assess_group (SpDocument *self, const GArray *group)
{
  const SpUnnamedCode *first = &g_array_index (group, SpUnnamedCode, 0);
  const char *problem = get_module (self, first)->item.problem;
  g_autofree char *text = sp_format_finding_share (
      (double) (first->self > 0 ? first->self : first->total) / self->quality.samples);
  SpFinding finding = { SP_FINDING_KIND_UNNAMED, first->module };
  g_autofree char *remedy = choose_group_remedy (self, group, &finding);
  GString *summary = g_string_new (get_module_name (self, first));
  double share = 0;

  for (guint i = 0; i < group->len; i++)
    share += (double) g_array_index (group, SpUnnamedCode, i).self;
  share /= self->quality.samples;

  g_string_append_printf (summary, " lacks names for %s%s of the samples%s%s.",
                          first->self > 0 ? "" : "callers in ", text, problem != NULL ? ": " : "",
                          problem != NULL ? problem : "");
  if (group->len > 1)
    append_others (self, group, summary);

  finding.share = share;
  finding.serious = share >= SERIOUS_UNNAMED;
  sp_document_add_finding (self, finding, g_string_free (summary, FALSE), remedy);
}

/* Groups @modules by the reason that they lack names, and assesses each group. This zeroes their
 * totals.
 */
void
sp_document_assess_names (SpDocument *self, SpUnnamedCode *modules)
{
  guint n_modules = self->modules->len;

  qsort (modules, n_modules, sizeof *modules, compare_unnamed);

  for (guint i = 0; i < n_modules; i++)
    if (modules[i].total > 0)
      {
        g_autoptr (GArray) group = g_array_new (FALSE, FALSE, sizeof (SpUnnamedCode));
        const SpModuleData *first = get_module (self, &modules[i]);

        for (SpUnnamedCode *other = &modules[i]; other < modules + n_modules; other++)
          if (other->total > 0 &&
              g_strcmp0 (get_module (self, other)->item.problem, first->item.problem) == 0 &&
              g_strcmp0 (get_module (self, other)->remedy, first->remedy) == 0)
            {
              g_array_append_vals (group, other, 1);
              other->total = 0;
            }

        assess_group (self, group);
      }
}
