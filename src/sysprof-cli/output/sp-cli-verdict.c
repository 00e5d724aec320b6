/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "output/sp-cli-verdict.h"

/* A line is a sentence, so a long one is wrapped and not cut. */
void
sp_cli_print_verdict (FILE *stream, SpVerdict *verdict)
{
  guint n_lines = sp_verdict_get_n_lines (verdict);
  int width = 0;

  if (n_lines == 0)
    return;

  sp_cli_print_paragraph (stream, "", SP_CLI_STYLE_BOLD, sp_verdict_get_headline (verdict));
  fprintf (stream, "\n%s\n", sp_verdict_get_heading (verdict));

  for (guint i = 0; i < n_lines; i++)
    width = MAX (width, sp_cli_measure (sp_verdict_get_line (verdict, i)->amount));

  for (guint i = 0; i < n_lines; i++)
    {
      const SpVerdictLine *line = sp_verdict_get_line (verdict, i);
      g_autofree char *lead =
          g_strdup_printf ("  %*s%s %3.0f%%  ", width - sp_cli_measure (line->amount), "",
                           line->amount, 100 * line->share);

      sp_cli_print_paragraph (stream, lead, SP_CLI_STYLE_PLAIN, line->text);
    }

  if (sp_verdict_get_remark (verdict) != NULL)
    sp_cli_print_paragraph (stream, "Also: ", SP_CLI_STYLE_PLAIN, sp_verdict_get_remark (verdict));
  fputc ('\n', stream);
}

void
sp_cli_write_verdict (SpCliJson *json, SpDocument *document, SpVerdict *verdict)
{
  sp_cli_json_begin_object (json, "verdict");
  sp_cli_json_string (json, "headline", sp_verdict_get_headline (verdict));
  sp_cli_json_string (json, "metric", sp_verdict_get_metric (verdict));
  sp_cli_json_string (json, "remark", sp_verdict_get_remark (verdict));
  sp_cli_json_begin_array (json, "lines");

  for (guint i = 0; i < sp_verdict_get_n_lines (verdict); i++)
    {
      const SpVerdictLine *line = sp_verdict_get_line (verdict, i);

      sp_cli_json_begin_object (json, NULL);
      sp_cli_json_string (json, "text", line->text);
      sp_cli_json_double (json, "share", line->share);
      sp_cli_json_string (json, "function",
                          line->function != SP_NO_ID
                              ? sp_document_get_function (document, line->function)->name
                              : NULL);
      sp_cli_json_end (json);
    }

  sp_cli_json_end (json);
  sp_cli_json_end (json);
}
