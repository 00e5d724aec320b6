/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <dwarf.h>

#include "binary/dwarf/sp-parameters-private.h"

/* Bounds the work and the recursion, since types in a damaged file can form cycles. */
#define MAX_ENTRIES 256

typedef struct
{
  SpDwarfFile *file;
  SpQualifyFunc qualify;
  gpointer user_data;
  GString *text;
  guint n_entries;
} TypePrinter;

static gboolean print_list (TypePrinter *self, Dwarf_Die *function);

static const char *
respell_base_type (const char *name)
{
  static const char *const spellings[][2] = {
    { "short int", "short" },
    { "long int", "long" },
    { "long long int", "long long" },
    { "short unsigned int", "unsigned short" },
    { "long unsigned int", "unsigned long" },
    { "long long unsigned int", "unsigned long long" },
    { "__int128 unsigned", "unsigned __int128" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (spellings); i++)
    if (g_str_equal (name, spellings[i][0]))
      return spellings[i][1];

  return name;
}

static gboolean
is_user_type (int tag)
{
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
         tag == DW_TAG_enumeration_type;
}

typedef struct
{
  Dwarf_Die die;
  int tag; /* 0 for void */
  const char *name;
  gboolean is_const;
  gboolean is_volatile;
} Type;

/* Follows the type of @die through typedefs and qualifiers. Mangled names have no typedefs, and do
 * not keep the order of qualifiers. An unnamed struct gets the name of its typedef.
 */
static gboolean
read_type (TypePrinter *self, Dwarf_Die *die, Type *type)
{
  *type = (Type){ .die = *die };

  while (self->n_entries++ < MAX_ENTRIES)
    {
      Dwarf_Die referrer = type->die;
      gboolean is_alias = type->tag == DW_TAG_typedef;

      type->tag = 0;
      if (!dwarf_hasattr (&referrer, DW_AT_type))
        return TRUE;
      if (!sp_dwarf_file_follow (self->file, &referrer, DW_AT_type, &type->die))
        return FALSE;

      sp_dwarf_file_follow (self->file, &type->die, DW_AT_signature, &type->die);
      type->tag = dwarf_tag (&type->die);
      type->name = sp_dwarf_file_get_string (self->file, &type->die, DW_AT_name);
      type->is_const |= type->tag == DW_TAG_const_type;
      type->is_volatile |= type->tag == DW_TAG_volatile_type;

      if (is_alias && type->name == NULL && is_user_type (type->tag))
        {
          type->die = referrer;
          type->name = sp_dwarf_file_get_string (self->file, &referrer, DW_AT_name);
        }

      if (type->tag != DW_TAG_typedef && type->tag != DW_TAG_const_type &&
          type->tag != DW_TAG_volatile_type && type->tag != DW_TAG_restrict_type)
        return type->tag != DW_TAG_invalid;
    }

  return FALSE;
}

/* Appends the type of @die. The top-level const or volatile of a parameter is not part of a
 * signature.
 */
static gboolean
print_type (TypePrinter *self, Dwarf_Die *die, gboolean is_parameter)
{
  Type type, target;

  if (!read_type (self, die, &type))
    return FALSE;

  if (type.tag == 0)
    g_string_append (self->text, "void");
  else if (type.tag == DW_TAG_pointer_type || type.tag == DW_TAG_reference_type ||
           type.tag == DW_TAG_rvalue_reference_type)
    {
      const char *mark = type.tag == DW_TAG_pointer_type     ? "*"
                         : type.tag == DW_TAG_reference_type ? "&"
                                                             : "&&";

      if (read_type (self, &type.die, &target) && target.tag == DW_TAG_subroutine_type)
        {
          if (!is_parameter || !print_type (self, &target.die, FALSE))
            return FALSE;
          g_string_append_printf (self->text, " (%s)", mark);
          return print_list (self, &target.die);
        }

      if (!print_type (self, &type.die, FALSE))
        return FALSE;
      g_string_append (self->text, mark);
    }
  else if (is_user_type (type.tag))
    {
      g_autofree char *name = NULL;

      /* A type that is defined outside its scope is declared inside it. */
      sp_dwarf_file_follow (self->file, &type.die, DW_AT_specification, &type.die);
      name = self->qualify (&type.die, type.name != NULL ? type.name : "{unnamed type}",
                            self->user_data);

      g_string_append (self->text, name);
    }
  else if (type.name != NULL)
    g_string_append (self->text, respell_base_type (type.name));
  else
    return FALSE;

  if (type.is_const && !is_parameter)
    g_string_append (self->text, " const");
  if (type.is_volatile && !is_parameter)
    g_string_append (self->text, " volatile");

  return TRUE;
}

static gboolean
print_items (TypePrinter *self, Dwarf_Die *parent, gboolean *is_const)
{
  Dwarf_Die die;

  for (int end = dwarf_child (parent, &die); end == 0; end = dwarf_siblingof (&die, &die))
    {
      int tag = dwarf_tag (&die);
      Type pointer, object;

      if (tag == DW_TAG_GNU_formal_parameter_pack &&
          (self->n_entries++ >= MAX_ENTRIES || !print_items (self, &die, is_const)))
        return FALSE;
      if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters)
        continue;

      if (dwarf_hasattr (&die, DW_AT_artificial))
        {
          *is_const |= read_type (self, &die, &pointer) && pointer.tag == DW_TAG_pointer_type &&
                       read_type (self, &pointer.die, &object) && object.is_const &&
                       is_user_type (object.tag);
          continue;
        }

      if (self->text->str[self->text->len - 1] != '(')
        g_string_append (self->text, ", ");

      if (tag == DW_TAG_unspecified_parameters)
        g_string_append (self->text, "...");
      else if (!dwarf_hasattr (&die, DW_AT_type) || !print_type (self, &die, TRUE))
        return FALSE;
    }

  return TRUE;
}

static gboolean
print_list (TypePrinter *self, Dwarf_Die *function)
{
  gboolean is_const = FALSE;

  g_string_append_c (self->text, '(');
  if (!print_items (self, function, &is_const))
    return FALSE;

  g_string_append (self->text, is_const ? ") const" : ")");
  return TRUE;
}

char *
sp_dwarf_spell_parameters (SpDwarfFile *file,
                           Dwarf_Die *function,
                           SpQualifyFunc qualify,
                           gpointer user_data)
{
  TypePrinter self = { file, qualify, user_data, g_string_new (NULL) };

  return g_string_free (self.text, !print_list (&self, function));
}
