/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <dwarf.h>

#include "base/sp-limits.h"
#include "binary/dwarf/sp-function-names-private.h"
#include "binary/dwarf/sp-parameters-private.h"
#include "binary/sp-demangle-private.h"

/* Bounds for damaged files, whose references can form cycles. */
#define MAX_HOPS 16
#define MAX_SCOPES 32
#define MAX_ENCLOSING_FUNCTIONS 8

struct _SpFunctionNames
{
  SpNamePool *pool;
  GHashTable *names;    /* the address of an entry → SpFunctionName */
  GHashTable *children; /* the address of an entry → GArray of Dwarf_Die */
  guint depth;
};

typedef struct
{
  SpFunctionNames *names;
  SpDwarfFile *file;
  SpNaming naming;
} Context;

SpNaming
sp_naming_for_unit (Dwarf_Die *unit)
{
  switch (sp_dwarf_get_number (unit, DW_AT_language, DW_LANG_C))
    {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case DW_LANG_Go:
      return SP_NAMING_PLAIN;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
      return SP_NAMING_SIGNATURE;
    default:
      return SP_NAMING_SCOPES;
    }
}

SpFunctionNames *
sp_function_names_new (SpNamePool *pool)
{
  SpFunctionNames *self = g_new0 (SpFunctionNames, 1);

  self->pool = pool;
  self->names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->children = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);

  return self;
}

void
sp_function_names_free (SpFunctionNames *self)
{
  g_hash_table_unref (self->names);
  g_hash_table_unref (self->children);
  g_free (self);
}

static GArray *
list_children (SpFunctionNames *self, Dwarf_Die *parent)
{
  GArray *children = g_hash_table_lookup (self->children, parent->addr);
  Dwarf_Die child;

  if (children == NULL)
    {
      children = g_array_new (FALSE, FALSE, sizeof (Dwarf_Die));
      for (int end = dwarf_child (parent, &child); end == 0; end = dwarf_siblingof (&child, &child))
        g_array_append_val (children, child);
      g_hash_table_insert (self->children, parent->addr, children);
    }

  return children;
}

/* Moves @scope to its child that is, or contains, @target. Returns FALSE if there is no such child,
 * or if it is @target itself. DWARF entries have no link to their parent, but they are stored in
 * order, so it is the last child that does not come after @target.
 */
static gboolean
step_towards (SpFunctionNames *self, Dwarf_Die *scope, const Dwarf_Die *target)
{
  GArray *children = list_children (self, scope);
  const Dwarf_Die *found;

  if (children->len == 0)
    return FALSE;

  found = &g_array_index (children, Dwarf_Die, 0);
  for (guint count = children->len; count > 1; count -= count / 2)
    if (found[count / 2].addr <= target->addr)
      found += count / 2;

  *scope = *found;
  return found->addr < target->addr;
}

static const char *
name_scope (SpDwarfFile *file, Dwarf_Die *scope, const char *function)
{
  const char *name = sp_dwarf_file_get_string (file, scope, DW_AT_name);
  Dwarf_Die type;

  /* With type units, the entry of a class is only a stub that refers to its definition. */
  if (name == NULL && sp_dwarf_file_follow (file, scope, DW_AT_signature, &type))
    name = sp_dwarf_file_get_string (file, &type, DW_AT_name);

  switch (dwarf_tag (scope))
    {
    case DW_TAG_namespace:
      return name != NULL ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
      if (name != NULL)
        return name;
      return g_str_has_prefix (function, "operator()") ? "{lambda}" : "{unnamed type}";
    default:
      return NULL;
    }
}

static char *
qualify (Dwarf_Die *declaration, const char *name, gpointer data)
{
  const Context *context = data;
  SpFunctionNames *self = context->names;
  SpDwarfFile *file = context->file;
  GString *text = g_string_new (NULL);
  Dwarf_Die scopes[MAX_SCOPES];
  Dwarf_Die scope;
  guint n_scopes = 0;

  if (dwarf_diecu (declaration, &scope, NULL, NULL) != NULL)
    while (n_scopes < MAX_SCOPES && step_towards (self, &scope, declaration))
      {
        /* The name of a function already holds the scopes around it. */
        if (dwarf_tag (&scope) == DW_TAG_subprogram)
          n_scopes = 0;
        scopes[n_scopes++] = scope;
      }

  for (guint i = 0; i < n_scopes && text->len < SP_MAX_NAME_LENGTH; i++)
    {
      const char *part = NULL;

      if (dwarf_tag (&scopes[i]) != DW_TAG_subprogram)
        part = name_scope (file, &scopes[i], name);
      else if (self->depth < MAX_ENCLOSING_FUNCTIONS)
        {
          self->depth++;
          part = sp_function_names_get (self, file, &scopes[i], context->naming)->name;
          self->depth--;
        }

      if (part != NULL)
        {
          g_string_append (text, part);
          g_string_append (text, "::");
        }
    }

  return g_string_free (g_string_append (text, name), FALSE);
}

/* With -g1 a unit has no types, and every function would seem to take no parameters. */
static gboolean
has_types (SpFunctionNames *self, Dwarf_Die *unit)
{
  GArray *children = list_children (self, unit);

  for (guint i = 0; i < children->len; i++)
    {
      int tag = dwarf_tag (&g_array_index (children, Dwarf_Die, i));

      if (tag == DW_TAG_base_type || tag == DW_TAG_pointer_type || tag == DW_TAG_imported_unit)
        return TRUE;
    }

  return FALSE;
}

/* A function that is visible outside its file and still has no mangled name is `extern "C"`. */
static char *
spell_name (Context *context, Dwarf_Die *declaration, const char *name)
{
  g_autofree char *qualified = qualify (declaration, name, context);
  g_autofree char *parameters = NULL;
  Dwarf_Die unit;

  if (dwarf_diecu (declaration, &unit, NULL, NULL) == NULL)
    return g_steal_pointer (&qualified);

  /* With link-time optimization one unit can mix languages. The declaration is still in its
   * original unit, so take the language from there.
   */
  if ((dwarf_hasattr (&unit, DW_AT_language) ? sp_naming_for_unit (&unit) : context->naming) ==
          SP_NAMING_SIGNATURE &&
      (!dwarf_hasattr (declaration, DW_AT_external) || strcmp (qualified, name) != 0))
    parameters = sp_dwarf_spell_parameters (context->file, declaration, qualify, context);

  if (g_strcmp0 (parameters, "()") == 0 && !has_types (context->names, &unit))
    return g_steal_pointer (&qualified);

  return g_strconcat (qualified, parameters, NULL);
}

static void
describe (SpFunctionNames *self,
          SpDwarfFile *file,
          Dwarf_Die die,
          SpNaming naming,
          SpFunctionName *function)
{
  g_autofree char *full_name = NULL;
  const char *symbol = NULL;
  const char *name = NULL;

  /* Follow the chain of abstract origins and specifications. Each entry omits the attributes that
   * the next one has.
   */
  for (guint hop = 0; hop < MAX_HOPS; hop++)
    {
      if (symbol == NULL)
        symbol = sp_dwarf_file_get_string (file, &die, DW_AT_linkage_name);
      if (symbol == NULL)
        symbol = sp_dwarf_file_get_string (file, &die, DW_AT_MIPS_linkage_name);
      if (name == NULL)
        name = sp_dwarf_file_get_string (file, &die, DW_AT_name);
      if (function->decl_line == 0)
        function->decl_line = sp_dwarf_get_number (&die, DW_AT_decl_line, 0);
      if (function->decl_unit.addr == NULL && dwarf_hasattr (&die, DW_AT_decl_file))
        {
          function->decl_file = sp_dwarf_get_number (&die, DW_AT_decl_file, G_MAXUINT64);
          dwarf_diecu (&die, &function->decl_unit, NULL, NULL);
        }

      if (!sp_dwarf_file_follow (file, &die, DW_AT_abstract_origin, &die) &&
          !sp_dwarf_file_follow (file, &die, DW_AT_specification, &die))
        break;
    }

  /* A symbol that is not mangled is an assembler label, such as glibc's "__GI_strlen". */
  if (symbol != NULL)
    full_name = sp_demangle (symbol);
  if (full_name == NULL && name != NULL && naming != SP_NAMING_PLAIN)
    full_name = spell_name (&(Context){ self, file, naming }, &die, name);
  if (full_name != NULL)
    name = full_name;

  function->name = sp_name_pool_add (self->pool, name != NULL ? name : symbol);
}

const SpFunctionName *
sp_function_names_get (SpFunctionNames *self, SpDwarfFile *file, Dwarf_Die *die, SpNaming naming)
{
  Dwarf_Die origin = *die;
  SpFunctionName *function;

  /* Every inlined copy of a function refers to the same entry. */
  if (dwarf_tag (die) == DW_TAG_inlined_subroutine)
    sp_dwarf_file_follow (file, die, DW_AT_abstract_origin, &origin);

  if ((function = g_hash_table_lookup (self->names, origin.addr)) == NULL)
    {
      function = g_new0 (SpFunctionName, 1);
      g_hash_table_insert (self->names, origin.addr, function);
      describe (self, file, origin, naming, function);
    }

  return function;
}
