/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "document/quality/sp-package-private.h"
#include "document/sp-document-builder-private.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

#define MS G_GINT64_CONSTANT (1000000)

static void
assert_findings (SpDocument *document, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < sp_document_get_n_findings (document); i++)
    {
      const SpFinding *finding = sp_document_get_finding (document, i);

      g_assert_cmpstr (finding->remedy, !=, "");
      g_string_append_printf (text, "%s%s\n", finding->serious ? "! " : "", finding->summary);
    }

  g_assert_cmpstr (text->str, ==, expected);
}

/* 1,000 samples of a millisecond each. */
static SpDocumentBuilder *
new_builder (guint32 frame)
{
  SpDocumentBuilder *builder = sp_document_builder_new ("syscap");

  sp_document_builder_add_thread (
      builder, sp_document_builder_add_process (builder, 1, "p", NULL, SP_NO_ID, 0, 1), 1, NULL);
  sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, MS);
  sp_document_builder_add_row (builder, 0, 0, 0, sp_document_builder_add_stack (builder, &frame, 1),
                               1000);
  return builder;
}

static void
test_good_profile_has_no_findings (void)
{
  g_autoptr (SpDocumentBuilder) builder = new_builder (SP_FRAME_NO_STACK);
  g_autoptr (SpDocument) document = NULL;

  sp_document_builder_set_cpu_time (builder, 1010 * MS);
  document = sp_document_builder_finish (builder, NULL, NULL);
  assert_findings (document, "");
  g_assert_cmpint (sp_document_get_quality (document)->unsampled_time, ==, 10 * MS);
}

static void
test_unnamed_and_truncated (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new ("p;xz`xz+0x10;xz`xz+0x20;lzma`code;lzma`lzma+0x30;lzma`lzma+0x40 6000\n"
                            "p;xz`xz+0x10;libc`read 3000\n"
                            "p;[truncated];libc`libc+0x50 5\n"
                            "p;[truncated];libc`write 995\n");
  const SpQuality *quality = sp_document_get_quality (document);

  g_assert_cmpuint (quality->samples, ==, 10000);
  g_assert_cmpuint (quality->unnamed, ==, 6005);
  g_assert_cmpuint (quality->truncated, ==, 1000);
  assert_findings (
      document,
      "! lzma lacks names for 60.0% of the samples. So do libc (under 0.1%) and xz (for callers).\n"
      "! 10.0% of the stacks (1000) do not reach their root, and are shown under [truncated].\n");
  g_assert_cmpstr (
      sp_document_get_module (document, sp_document_get_finding (document, 0)->module)->name, ==,
      "lzma");
}

static void
test_modules_are_grouped_by_cause (void)
{
  g_autoptr (SpDocumentBuilder) builder = new_builder (SP_FRAME_NO_STACK);
  g_autoptr (SpDocument) document = NULL;

  for (int i = 0; i < 10; i++)
    {
      guint32 module = sp_document_builder_add_module (builder, (char[]){ 'a' + i, '\0' }, NULL,
                                                       SP_CODE_KIND_LIBRARY);
      guint32 function = sp_document_builder_add_unnamed_function (builder, module, 0);
      guint32 frames[] = { sp_document_builder_add_frame (builder, function, NULL, 0, 0, FALSE),
                           SP_FRAME_NO_STACK };

      sp_document_builder_set_module_problem (
          builder, module, i < 9 ? "it is stripped" : "it is gone", i < 9 ? NULL : "Find it.",
          i < 9 ? SP_REMEDY_KIND_DEBUG_SYMBOLS : SP_REMEDY_KIND_LOCATE);
      sp_document_builder_add_row (builder, 0, 0, 0,
                                   sp_document_builder_add_stack (builder, frames, i < 9 ? 1 : 2),
                                   i < 9 ? 10 : 910);
    }

  document = sp_document_builder_finish (builder, NULL, NULL);
  assert_findings (document, "! a lacks names for 0.5% of the samples: it is stripped. So do b "
                             "(0.5%), c (0.5%), d (0.5%) and 5 more.\n"
                             "j lacks names for callers in 45.5% of the samples: it is gone.\n");
}

static void
test_missing_samples_count_once (void)
{
  g_autoptr (SpDocumentBuilder) builder = new_builder (SP_FRAME_NO_STACK);
  g_autoptr (SpDocument) document = NULL;

  sp_document_builder_add_gap (builder, 0, MS, 0, 990, FALSE);
  sp_document_builder_add_gap (builder, 0, MS, 1, 10, TRUE);
  sp_document_builder_set_cpu_time (builder, 5000 * MS);
  sp_document_builder_add_metadata (builder, "kernel", "false");
  document = sp_document_builder_finish (builder, NULL, NULL);

  assert_findings (
      document, "! 60.0% of the CPU time (3000 of 5000 ms) has no stack.\n"
                "! 49.5% of the samples (990) were lost, because the recorder fell behind.\n"
                "0.5% of the samples (10) were not taken, because the kernel limited the rate.\n");
  sp_assert_contains (sp_document_get_finding (document, 0)->remedy, "--authorize");
}

static void
test_remedy_fits_the_recording (void)
{
  static const char *const cases[][3] = {
    { "unwind", "fp", "without --unwind fp" },
    { "stack-size", "32768", "--stack-size 65528" },
    { "stack-size", "65528", "Build with -fno-omit-frame-pointer" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SpDocumentBuilder) builder = new_builder (SP_FRAME_TRUNCATED);
      g_autoptr (SpDocument) document = NULL;

      sp_document_builder_add_metadata (builder, cases[i][0], cases[i][1]);
      document = sp_document_builder_finish (builder, NULL, NULL);
      sp_assert_contains (sp_document_get_finding (document, 0)->remedy, cases[i][2]);
    }
}

static void
test_package_is_found (void)
{
  static const char *const cases[][2] = {
    { "/usr/lib/liblzma.so.5", "liblzma5" },
    { "/bin/cc1plus", "g++-12.1" },
    { "/usr/bin/xz", NULL },
    { "/usr/lib/liblzma.so", NULL },
  };

  sp_test_sh ("mkdir info && cd info && printf '/lib\\n/lib/liblzma.so.5\\n/opt/usr/bin/xz\\n' > "
              "liblzma5:amd64.list && echo /usr/bin/cc1plus > g++-12.1.list && echo /usr/bin/xz > "
              "xz.conffiles");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *package = sp_package_find ("info", cases[i][0]);

      g_assert_cmpstr (package, ==, cases[i][1]);
    }

  g_assert_null (sp_package_find ("missing", "/bin/sh"));
}

/* The remedy for a profile of @host (nullable) that ran only in a stripped /bin/dash. */
static char *
get_remedy_for_shell (const char *build_id, const char *host)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("test");
  g_autoptr (SpDocument) document = NULL;
  guint32 module =
      sp_document_builder_add_module (builder, "/bin/dash", build_id, SP_CODE_KIND_PROGRAM);
  guint32 function = sp_document_builder_add_function (builder, module, "dash+0x10", NULL);
  guint32 frame = sp_document_builder_add_frame (builder, function, NULL, 0, 0, FALSE);
  guint32 process = sp_document_builder_add_process (builder, 1, "sh", NULL, SP_NO_ID, 0, 1);

  sp_document_builder_set_module_problem (builder, module, "it is stripped", NULL,
                                          SP_REMEDY_KIND_DEBUG_SYMBOLS);
  if (host != NULL)
    sp_document_builder_add_metadata (builder, "hostname", host);
  sp_document_builder_add_row (builder,
                               sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, 0),
                               0, sp_document_builder_add_thread (builder, process, 1, NULL),
                               sp_document_builder_add_stack (builder, &frame, 1), 1000);
  document = sp_document_builder_finish (builder, NULL, NULL);
  return g_strdup (sp_document_get_finding (document, 0)->remedy);
}

static void
test_packages_are_only_for_this_machine (void)
{
  g_autofree char *id =
      sp_test_output ("readelf -n /bin/dash | sed -n 's/.*Build ID: //p' | tr -d '\\n'");
  g_autofree char *local = get_remedy_for_shell (id, g_get_host_name ());
  const char *foreign[][2] = { { "0123456789abcdef", NULL }, { NULL, NULL }, { id, "elsewhere" } };

  sp_assert_contains (local, "debug symbols of dash,");

  for (gsize i = 0; i < G_N_ELEMENTS (foreign); i++)
    {
      g_autofree char *remedy = get_remedy_for_shell (foreign[i][0], foreign[i][1]);

      g_assert_cmpstr (remedy, ==,
                       "For names, set DEBUGINFOD_URLS=https://debuginfod.elfutils.org or install "
                       "the debug symbols of its package, and open the profile again.");
    }
}

static void
test_other_metric_without_samples (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new ("call p;xz`xz+0x10 1@0\n");

  assert_findings (document, "! xz lacks names for 100% of the samples.\n");
  g_assert_cmpuint (sp_document_get_quality (document)->samples, ==, 0);
}

static void
test_few_samples (void)
{
  g_autoptr (SpDocument) few = sp_test_document_new ("p;main 25\n");
  g_autoptr (SpDocument) none = sp_test_document_new ("");

  assert_findings (few, "! With only 25 samples, a share can be off by 20 points.\n");
  assert_findings (none, "! There are no samples.\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/quality/good-profile-has-no-findings", test_good_profile_has_no_findings);
  g_test_add_func ("/quality/unnamed-and-truncated", test_unnamed_and_truncated);
  g_test_add_func ("/quality/missing-samples-count-once", test_missing_samples_count_once);
  g_test_add_func ("/quality/remedy-fits-the-recording", test_remedy_fits_the_recording);
  g_test_add_func ("/quality/package-is-found", test_package_is_found);
  g_test_add_func ("/quality/packages-are-only-for-this-machine",
                   test_packages_are_only_for_this_machine);
  g_test_add_func ("/quality/modules-are-grouped-by-cause", test_modules_are_grouped_by_cause);
  g_test_add_func ("/quality/other-metric-without-samples", test_other_metric_without_samples);
  g_test_add_func ("/quality/few-samples", test_few_samples);

  return g_test_run ();
}
