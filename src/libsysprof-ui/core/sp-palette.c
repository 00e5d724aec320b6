/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-palette-private.h"
#include "core/sp-waiting-private.h"
#include "sp-compat-private.h"

typedef struct
{
  guint32 light;
  guint32 dark;
} Pair;

/* Program and library code fill most graphs, so they are amber and blue, which can be told apart
 * with every kind of colour blindness.
 */
static const struct
{
  Pair strong;
  Pair fill;
} kinds[] = {
  [SP_CODE_KIND_OTHER] = { { 0x8f8e94, 0x9a999f }, { 0xdddce0, 0x4c4c52 } },
  [SP_CODE_KIND_PROGRAM] = { { 0xec8c12, 0xf5a742 }, { 0xfbc877, 0xdba355 } },
  [SP_CODE_KIND_LIBRARY] = { { 0x3584e4, 0x6aa8f0 }, { 0xa9cdf5, 0x78a6da } },
  [SP_CODE_KIND_KERNEL] = { { 0xdb4a6b, 0xf0768f }, { 0xf5b0bc, 0xdb8c9b } },
  [SP_CODE_KIND_JIT] = { { 0x26a269, 0x57cf94 }, { 0xa4e0b9, 0x74bf93 } },
  [SP_CODE_KIND_WAITING] = { { 0x9160c8, 0xb891e6 }, { 0xd5c2ee, 0xab94d6 } },
};

static const Pair series[] = {
  { 0x2190a4, 0x4fc0d4 }, { 0x9160c8, 0xb891e6 }, { 0xc88800, 0xe8b63c }, { 0x3a944a, 0x6cc87c },
  { 0xd56199, 0xee8dbd }, { 0x5a6fd6, 0x8d9df2 }, { 0xdd6430, 0xf58f62 }, { 0x6f8396, 0x9db0c2 },
};

/* Waits for another thread are warm, those for data green, and those for an end or for work, which
 * fill most lanes and are seldom the trouble, muted.
 */
static const Pair states[SP_N_THREAD_STATES] = {
  [SP_THREAD_STATE_RUNNING] = { 0x3f6fd1, 0x4f7fe3 },
  [SP_WAIT_CAUSE_CPU] = { 0x8fd0f2, 0x93cfeb },
  [SP_WAIT_CAUSE_LOCK] = { 0xdc3a41, 0xf0595e },
  [SP_WAIT_CAUSE_CONDITION] = { 0xf5912c, 0xf59e42 },
  [SP_WAIT_CAUSE_SLEEP] = { 0xa873dc, 0xb88aeb },
  [SP_WAIT_CAUSE_FILE] = { 0xeec92b, 0xefd54f },
  [SP_WAIT_CAUSE_PAGE_FAULT] = { 0xf08bc4, 0xf5a0d0 },
  [SP_WAIT_CAUSE_SOCKET] = { 0x22823c, 0x35a055 },
  [SP_WAIT_CAUSE_PIPE] = { 0x27b5a3, 0x45d0bd },
  [SP_WAIT_CAUSE_EVENTS] = { 0xa5cc5b, 0xa3c95a },
  [SP_WAIT_CAUSE_JOIN] = { 0x9a6f4d, 0x9c7150 },
  [SP_WAIT_CAUSE_CHILD] = { 0xd4b48e, 0xcdb08c },
  [SP_WAIT_CAUSE_UNKNOWN] = { 0x85848b, 0x97969d },
  [SP_THREAD_STATE_IDLE] = { 0xdddce0, 0x434348 },
};

static gboolean
is_dark (void)
{
  return adw_style_manager_get_dark (adw_style_manager_get_default ());
}

gboolean
sp_palette_is_high_contrast (void)
{
  return adw_style_manager_get_high_contrast (adw_style_manager_get_default ());
}

static GdkRGBA
pick (Pair pair, double alpha)
{
  guint32 rgb = is_dark () ? pair.dark : pair.light;

  return (GdkRGBA){ (rgb >> 16) / 255.f, ((rgb >> 8) & 0xff) / 255.f, (rgb & 0xff) / 255.f, alpha };
}

static SpCodeKind
known_kind (SpCodeKind kind)
{
  return kind < G_N_ELEMENTS (kinds) ? kind : SP_CODE_KIND_OTHER;
}

guint
sp_palette_get_stamp (void)
{
  GdkRGBA accent = sp_palette_accent (1);

  return gdk_rgba_hash (&accent) * 4 + is_dark () * 2 + sp_palette_is_high_contrast ();
}

GdkRGBA
sp_palette_mix (GdkRGBA a, GdkRGBA b, double amount)
{
  return (GdkRGBA){
    a.red + (b.red - a.red) * amount,
    a.green + (b.green - a.green) * amount,
    a.blue + (b.blue - a.blue) * amount,
    a.alpha + (b.alpha - a.alpha) * amount,
  };
}

GdkRGBA
sp_palette_kind (SpCodeKind kind)
{
  GdkRGBA color = pick (kinds[known_kind (kind)].strong, 1);

  return sp_palette_is_high_contrast () ? sp_palette_mix (color, sp_palette_ink (1), 0.25) : color;
}

GdkRGBA
sp_palette_kind_fill (SpCodeKind kind, guint variant)
{
  GdkRGBA fill = pick (kinds[known_kind (kind)].fill, 1);
  double shade = ((variant * 2654435761U) >> 24) / 255.0 - 0.5;

  if (sp_palette_is_high_contrast ())
    return sp_palette_mix (fill, (GdkRGBA){ 1, 1, 1, 1 }, 0.2);
  if (shade < 0)
    return sp_palette_mix (fill, sp_palette_paper (1), -shade * (is_dark () ? 0.28 : 0.4));
  return sp_palette_mix (fill, sp_palette_kind (kind), shade * 0.3);
}

GdkRGBA
sp_palette_function_fill (SpDocument *document, guint function)
{
  static const Pair tints[] = { { 0xa9cdf5, 0x78a6da },
                                { 0x97dfe6, 0x62b5c0 },
                                { 0xbfc4fa, 0x959ce0 } };
  const SpDocumentFunction *item = sp_document_get_function (document, function);
  GdkRGBA fill = sp_palette_kind_fill (item->kind, g_str_hash (item->name));

  if (item->kind != SP_CODE_KIND_LIBRARY)
    return fill;

  return sp_palette_mix (
      fill,
      pick (tints[g_str_hash (sp_document_get_module (document, item->module)->name) %
                  G_N_ELEMENTS (tints)],
            1),
      0.5);
}

GdkRGBA
sp_palette_change_fill (double change)
{
  GdkRGBA same = pick ((Pair){ 0xe6e5e8, 0x404045 }, 1);
  GdkRGBA end = pick (change > 0 ? (Pair){ 0xf57a70, 0xb5352f } : (Pair){ 0x6aaaf2, 0x2466b8 }, 1);

  if (change == 0)
    return same;

  /* Start at 0.3, so that even the smallest real change looks different from no change. */
  return sp_palette_mix (same, end, 0.3 + 0.7 * MIN (fabs (change), 1));
}

GdkRGBA
sp_palette_activity (double strength)
{
  GdkRGBA color = pick ((Pair){ 0x3f6fd1, 0x7fa6f2 }, 1);
  GdkRGBA grey = sp_palette_kind (SP_CODE_KIND_OTHER);

  if (strength >= 1)
    return color;

  return sp_palette_mix (sp_palette_paper (1), sp_palette_mix (grey, color, strength * 0.6),
                         MIN (strength + 0.1 + 0.2 * sp_palette_is_high_contrast (), 1));
}

GdkRGBA
sp_palette_state (int state)
{
  GdkRGBA color = pick (states[state], 1);

  return sp_palette_is_high_contrast () ? sp_palette_mix (color, sp_palette_ink (1), 0.15) : color;
}

GdkRGBA
sp_palette_series (guint index)
{
  return pick (series[index % G_N_ELEMENTS (series)], 1);
}

GdkRGBA
sp_palette_ink (double alpha)
{
  if (sp_palette_is_high_contrast ())
    return pick ((Pair){ 0x000000, 0xffffff }, MIN (alpha * 1.7, 1));

  return pick ((Pair){ 0x000000, 0xffffff }, alpha * (is_dark () ? 0.95 : 0.82));
}

GdkRGBA
sp_palette_ink_on (GdkRGBA fill, double alpha)
{
  gboolean is_bright = 0.2126 * fill.red + 0.7152 * fill.green + 0.0722 * fill.blue > 0.48;

  return (GdkRGBA){ !is_bright, !is_bright, !is_bright,
                    MIN (alpha * (sp_palette_is_high_contrast () ? 1.7 : 0.88), 1) };
}

GdkRGBA
sp_palette_paper (double alpha)
{
  return pick ((Pair){ 0xffffff, 0x1e1e1e }, alpha);
}

GdkRGBA
sp_palette_accent (double alpha)
{
  GdkRGBA color = sp_compat_get_accent ();

  color.alpha = alpha;

  return color;
}

GdkRGBA
sp_palette_warning (double alpha)
{
  return pick ((Pair){ 0xe01b24, 0xff7b63 }, alpha);
}

const char *
sp_palette_kind_title (SpCodeKind kind)
{
  switch (kind)
    {
    case SP_CODE_KIND_PROGRAM:
      return _("Program");
    case SP_CODE_KIND_LIBRARY:
      return _("Library");
    case SP_CODE_KIND_KERNEL:
      return _("Kernel");
    case SP_CODE_KIND_JIT:
      return _("JIT");
    case SP_CODE_KIND_WAITING:
      return _("Waiting");
    default:
      return _("Other");
    }
}
