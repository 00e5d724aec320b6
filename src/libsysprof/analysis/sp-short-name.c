/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-short-name.h"

#include <string.h>

#define ANONYMOUS "(anonymous namespace)"

/* Rust's `<Type as Trait>` is shortened inside, to this depth. */
#define MAX_NESTING 4

#define MAX_HOSTS 16

typedef struct
{
  GString *text;
  SpShortening shortening;
  gsize start;     /* where in @text the name begins, after any return type */
  gsize scopes[2]; /* where in @text the last two parts of the name begin */
} Shortener;

static gboolean
is_word (char c)
{
  return g_ascii_isalnum (c) || c == '_' || (guchar) c >= 0x80;
}

/* If the word `operator` is at @at, returns the end of the operator's symbol. Otherwise returns
 * NULL.
 */
static const char *
skip_operator (const char *name, const char *at)
{
  static const char *const symbols[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",
                                         ">=",  "->",  "()",  "[]",  "<",  ">" };

  if (*at != 'o' || (at > name && is_word (at[-1])) || strncmp (at, "operator", 8) != 0 ||
      is_word (at[8]))
    return NULL;

  at += 8;
  for (gsize i = 0; i < G_N_ELEMENTS (symbols); i++)
    if (strncmp (at, symbols[i], strlen (symbols[i])) == 0)
      return at + strlen (symbols[i]);

  return at;
}

/* The end of the bracketed group that opens at @at, or NULL if it does not close. Inside other
 * brackets, `<` and `>` need not pair up, as they may be comparisons.
 */
static const char *
skip_group (const char *at, const char *end)
{
  const char *start = at;
  guint brackets = 0;
  guint angles = 0;

  while (at < end)
    {
      const char *after = skip_operator (start, at);
      char c = *at++;

      if (after != NULL)
        at = after;
      else if (c == '(' || c == '[' || c == '{')
        brackets++;
      else if (c == ')' || c == ']' || c == '}')
        {
          if (brackets-- == 0)
            return NULL;
        }
      else if (brackets == 0 && c == '<')
        angles++;
      else if (brackets == 0 && c == '>' && at[-2] != '-')
        angles--;

      if (brackets == 0 && angles == 0)
        return at;
    }

  return NULL;
}

static gboolean shorten (Shortener *self, const char *name, const char *end, guint nesting);

/* Where @word is outside of all brackets, or @end. */
static const char *
find_word (const char *at, const char *end, const char *word)
{
  while (at != NULL && at < end && !g_str_has_prefix (at, word))
    at = strchr ("<([{", *at) != NULL ? skip_group (at, end) : at + 1;

  return at != NULL ? at : end;
}

/* `<Type as Trait>` and `<impl Trait for Type>` tell whose method follows, so the type must stay.
 */
static gboolean
shorten_qualifier (Shortener *self, const char *at, const char *end, guint nesting)
{
  Shortener inner = { .text = self->text, .shortening = self->shortening };

  if (self->shortening < SP_SHORTENING_BARE)
    {
      g_string_append_c (self->text, '<');
      if (!shorten (&inner, at, end, nesting + 1))
        return FALSE;

      g_string_append_c (self->text, '>');
      return TRUE;
    }

  if (g_str_has_prefix (at, "impl "))
    {
      const char *trait_end = find_word (at, end, " for ");

      at = trait_end < end ? trait_end + strlen (" for ") : at + strlen ("impl ");
    }

  inner.scopes[1] = self->text->len;
  if (!shorten (&inner, at, find_word (at, end, " as "), nesting + 1))
    return FALSE;

  self->scopes[1] = inner.scopes[1];
  return TRUE;
}

static void
append_elided (Shortener *self, const char *group, const char *end)
{
  if (self->shortening < SP_SHORTENING_BARE)
    g_string_append_printf (self->text, "%c%s%c", *group, end - group > 2 ? "…" : "", end[-1]);
}

/* Returns where to go on after the parameters from @at to @end. */
static const char *
shorten_parameters (Shortener *self, const char *at, const char *end, guint nesting)
{
  static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
  Shortener inner = { .text = self->text, .shortening = self->shortening };

  if (self->shortening == SP_SHORTENING_TEMPLATES)
    {
      g_string_append_c (self->text, '(');
      if (!shorten (&inner, at + 1, end - 1, nesting + 1))
        return NULL;

      g_string_append_c (self->text, ')');
      return end;
    }

  append_elided (self, at, end);
  for (gsize i = 0; i < G_N_ELEMENTS (qualifiers); i++)
    if (strncmp (end, qualifiers[i], strlen (qualifiers[i])) == 0)
      end += strlen (qualifiers[i]);

  return end;
}

/* Appends the short form of @name. Fails if its brackets do not pair up. */
static gboolean
shorten (Shortener *self, const char *name, const char *end, guint nesting)
{
  GString *text = self->text;
  gboolean may_be_return_type = nesting == 0;
  gboolean after_name = FALSE;

  if (nesting > MAX_NESTING)
    {
      g_string_append (text, "…");
      return TRUE;
    }

  for (const char *at = name, *next; at < end; at = next)
    {
      gboolean was_after_name = after_name;

      after_name = TRUE;

      if ((next = skip_operator (name, at)) != NULL)
        {
          /* The demangler writes `operator< <T>`, and other operators have spaces in them. */
          g_string_append_len (text, at, next - at);
          next += next[0] == ' ' && next[1] == '<' && self->shortening >= SP_SHORTENING_BARE;
          may_be_return_type = FALSE;
          while (next < end && *next != '(' && *next != '<')
            g_string_append_c (text, *next++);
        }
      else if (strncmp (at, ANONYMOUS, strlen (ANONYMOUS)) == 0)
        {
          next = at + strlen (ANONYMOUS);
          g_string_append (text,
                           self->shortening == SP_SHORTENING_TEMPLATES ? ANONYMOUS : "(anon)");
        }
      else if (strncmp (at, "::<", 3) == 0 && strncmp (at, "::<impl ", 8) != 0 &&
               strncmp (at, "::<lambda", 9) != 0)
        {
          if (!(next = skip_group (at + 2, end)))
            return FALSE;
          if (self->shortening < SP_SHORTENING_BARE)
            g_string_append (text, "::<…>");
        }
      else if (strncmp (at, "::", 2) == 0)
        {
          next = at + 2;
          g_string_append (text, "::");
          self->scopes[0] = self->scopes[1];
          self->scopes[1] = text->len;
          after_name = FALSE;
        }
      else if (strchr ("<([{", *at) != NULL)
        {
          if (!(next = skip_group (at, end)))
            return FALSE;

          if (*at == '<' && was_after_name)
            append_elided (self, at, next);
          else if (*at == '<' && strncmp (next, "::", 2) == 0 && strncmp (at, "<lambda", 7) != 0)
            {
              if (!shorten_qualifier (self, at + 1, next - 1, nesting))
                return FALSE;
            }
          else if (*at == '(' && was_after_name)
            {
              if (!(next = shorten_parameters (self, at, next, nesting)))
                return FALSE;
              may_be_return_type = FALSE;
            }
          else if (strncmp (at, "{lambda(", 8) == 0 && next[-1] == '}')
            {
              const char *number = find_word (at + 1, next - 1, "#");

              g_string_append (text, "{lambda");
              g_string_append_len (text, number, next - number);
            }
          else if (strncmp (at, "[abi:", 5) != 0)
            g_string_append_len (text, at, next - at);
        }
      else
        {
          next = at + 1;
          g_string_append_c (text, *at);
          after_name = is_word (*at);

          /* Only templates have their return type in their name. */
          if (*at == ' ' && may_be_return_type && *next != '[' && *next != '(')
            self->start = self->scopes[0] = self->scopes[1] = text->len;
          else if (*at == ' ' && may_be_return_type &&
                   strncmp (next, ANONYMOUS, strlen (ANONYMOUS)) == 0)
            self->start = self->scopes[0] = self->scopes[1] = text->len;
        }
    }

  return TRUE;
}

/* Whether @name looks like C++ or Rust. Names from JITs and scripts use brackets and spaces in
 * other ways, and must be left alone.
 */
static gboolean
is_native (const char *name)
{
  const char *first = name + strcspn (name, "<(:");

  if (g_str_has_prefix (name, "py::") && strrchr (name, ':')[-1] != ':')
    return FALSE;

  if (strchr (name, '/') != NULL && strstr (name, "operator/") == NULL)
    return FALSE;

  if (*first == ':')
    return first[1] == ':' || (first - name >= 4 && strncmp (first - 4, "[abi", 4) == 0);

  return strstr (name, "::") != NULL || (*first != '\0' && first > name && first[-1] != ' ' &&
                                         memchr (name, '.', first - name) == NULL);
}

/**
 * sp_shorten_name:
 * @name: the name of a function
 * @shortening: how much to leave out
 *
 * Shortens a C++ or Rust name for display. Any other comes back as it is.
 *
 * Returns: (transfer full): the short name
 */
char *
sp_shorten_name (const char *name, SpShortening shortening)
{
  g_autoptr (GString) text = NULL;
  Shortener self = { .shortening = shortening };
  gsize start = 0;

  g_return_val_if_fail (name != NULL, NULL);

  self.text = text = g_string_new (NULL);
  if (!is_native (name) || !shorten (&self, name, name + strlen (name), 0))
    return g_strdup (name);

  if (shortening == SP_SHORTENING_SCOPES)
    start = self.scopes[0];
  else if (shortening != SP_SHORTENING_TEMPLATES && !g_str_has_prefix (name, "non-virtual thunk") &&
           !g_str_has_prefix (name, "virtual thunk"))
    start = self.start;

  return g_strdup (start < text->len ? text->str + start : name);
}

/**
 * sp_list_name_forms:
 * @name: the name of a function
 *
 * Lists the forms in which a user may have seen a name, and so may search for it.
 *
 * Returns: (transfer full): @name, and then each different result of sp_shorten_name()
 */
GStrv
sp_list_name_forms (const char *name)
{
  guint n_forms = 0;
  GStrv forms;

  g_return_val_if_fail (name != NULL, NULL);

  forms = g_new0 (char *, SP_SHORTENING_SCOPES + 3);
  forms[n_forms++] = g_strdup (name);
  if (!is_native (name))
    return forms;

  for (SpShortening shortening = 0; shortening <= SP_SHORTENING_SCOPES; shortening++)
    {
      g_autofree char *form = sp_shorten_name (name, shortening);

      if (!g_str_equal (form, forms[n_forms - 1]))
        forms[n_forms++] = g_steal_pointer (&form);
    }

  return forms;
}

/* A compiler names a closure after the function that it is written in, and then one of these. */
static gboolean
is_closure_suffix (const char *suffix)
{
  static const char *const beginnings[] = {
    "::{{closure}}", "::{closure#", "::{async_",         /* Rust */
    "::{lambda",     "::<lambda",   "::'lambda", "::$_", /* C++ */
    ".func",         "-range",                           /* Go */
  };

  for (gsize i = 0; i < G_N_ELEMENTS (beginnings); i++)
    if (g_str_has_prefix (suffix, beginnings[i]))
      return *suffix == ':' || g_ascii_isdigit (suffix[strlen (beginnings[i])]);

  return FALSE;
}

/**
 * sp_list_closure_hosts:
 * @name: the name of a function
 *
 * Tells in which functions a closure or lambda of Rust, C++ or Go is written. A closure inside
 * another has several, of which only the 16 outermost are listed.
 *
 * Returns: (transfer full): their names as with %SP_SHORTENING_BARE, the outermost first; none if
 *   @name is no closure
 */
GStrv
sp_list_closure_hosts (const char *name)
{
  g_autofree char *bare = NULL;
  guint n_hosts = 0;
  GStrv hosts;

  g_return_val_if_fail (name != NULL, NULL);

  bare = sp_shorten_name (name, SP_SHORTENING_BARE);
  hosts = g_new0 (char *, MAX_HOSTS + 1);
  for (const char *at = bare; n_hosts < MAX_HOSTS && (at = strpbrk (at, ":.-")) != NULL; at++)
    if (at > bare && is_closure_suffix (at))
      hosts[n_hosts++] = g_strndup (bare, at - bare);

  return hosts;
}
