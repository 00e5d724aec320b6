/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-card-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"

#define MAX_TITLE_CHARS 320
#define MAX_LINE_CHARS 64

static void
begin_line (GString *card, const GdkRGBA *dot)
{
  if (card->len > 0)
    g_string_append_c (card, '\n');
  if (dot != NULL)
    g_string_append_printf (card, "<span color='#%02x%02x%02x'>●</span> ", (int) (dot->red * 255),
                            (int) (dot->green * 255), (int) (dot->blue * 255));
}

static void
append_span (GString *card, const char *attributes, const char *text, guint max_chars)
{
  g_autofree char *line = sp_ui_format_line (text, max_chars);
  g_autofree char *escaped = g_markup_escape_text (line, -1);

  g_string_append_printf (card, "<span insert_hyphens='false' %s>%s</span>", attributes, escaped);
}

void
sp_card_add_title (GString *card, const GdkRGBA *dot, const char *text)
{
  begin_line (card, dot);
  append_span (card, "weight='bold'", text, MAX_TITLE_CHARS);
}

void
sp_card_add_note (GString *card, const char *text)
{
  begin_line (card, NULL);
  append_span (card, "alpha='70%'", text, MAX_TITLE_CHARS);
}

void
sp_card_add_item (GString *card, const GdkRGBA *dot, const char *text, const char *note)
{
  begin_line (card, dot);
  append_span (card, "", text, MAX_LINE_CHARS);
  if (note != NULL && note[0] != '\0')
    {
      g_string_append (card, "  ");
      append_span (card, "alpha='70%'", note, MAX_LINE_CHARS);
    }
}

void
sp_card_add_gap (GString *card)
{
  g_string_append (card, "\n<span size='30%'> </span>");
}

void
sp_card_add_function (GString *card, SpDocument *document, guint function)
{
  const SpDocumentFunction *item = sp_document_get_function (document, function);
  const char *module = sp_document_get_module (document, item->module)->name;
  GdkRGBA color = sp_palette_kind (item->kind);
  g_autofree char *file = item->file != NULL ? g_path_get_basename (item->file) : NULL;
  g_autofree char *place = g_strjoin (module[0] != '\0' ? " · " : "", module, file, NULL);
  const char *inlining = sp_ui_describe_inlining (document, function);

  sp_card_add_title (card, &color, item->name);
  if (place[0] != '\0')
    sp_card_add_note (card, place);
  if (inlining != NULL)
    sp_card_add_note (card, inlining);
}
