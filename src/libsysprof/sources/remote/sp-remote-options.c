/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/remote/sp-remote-options-private.h"

#include "sources/sp-record-options-private.h"

#define PIDS "pids"

/* NULL for a property that concerns only this machine. */
static const GVariantType *
get_wire_type (const GParamSpec *pspec)
{
  if (g_strv_contains ((const char *[]){ "host", "authorize", "always-authorize", NULL },
                       pspec->name))
    return NULL;

  switch (pspec->value_type)
    {
    case G_TYPE_BOOLEAN:
      return G_VARIANT_TYPE_BOOLEAN;
    case G_TYPE_UINT:
      return G_VARIANT_TYPE_UINT32;
    case G_TYPE_UINT64:
      return G_VARIANT_TYPE_UINT64;
    case G_TYPE_DOUBLE:
      return G_VARIANT_TYPE_DOUBLE;
    case G_TYPE_STRING:
      return G_VARIANT_TYPE_BYTESTRING;
    default:
      return pspec->value_type == G_TYPE_STRV ? G_VARIANT_TYPE_BYTESTRING_ARRAY : NULL;
    }
}

GVariant *
sp_remote_options_encode (SpRecordOptions *options)
{
  g_autofree GParamSpec **pspecs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (options), NULL);
  const GArray *pids = sp_record_options_get_pids (options);
  GVariantDict dict;

  g_variant_dict_init (&dict, NULL);
  g_variant_dict_insert_value (
      &dict, PIDS,
      g_variant_new_fixed_array (G_VARIANT_TYPE_INT32, pids->data, pids->len, sizeof (GPid)));

  for (GParamSpec **pspec = pspecs; *pspec != NULL; pspec++)
    {
      g_auto (GValue) value = G_VALUE_INIT;
      g_autoptr (GVariant) variant = NULL;

      g_object_get_property (G_OBJECT (options), (*pspec)->name, &value);
      if (get_wire_type (*pspec) == NULL || g_param_value_defaults (*pspec, &value))
        continue;

      variant = g_dbus_gvalue_to_gvariant (&value, get_wire_type (*pspec));
      g_variant_dict_insert_value (&dict, (*pspec)->name, variant);
    }

  return g_variant_dict_end (&dict);
}

static gboolean
decode_option (SpRecordOptions *options, const char *name, GVariant *variant)
{
  GParamSpec *pspec = g_object_class_find_property (G_OBJECT_GET_CLASS (options), name);
  g_auto (GValue) value = G_VALUE_INIT;

  if (g_str_equal (name, PIDS) && g_variant_is_of_type (variant, G_VARIANT_TYPE ("ai")))
    {
      gsize n_pids;
      const GPid *pids = g_variant_get_fixed_array (variant, &n_pids, sizeof *pids);

      for (gsize i = 0; i < n_pids; i++)
        sp_record_options_add_pid (options, pids[i]);
      return TRUE;
    }

  if (pspec == NULL || get_wire_type (pspec) == NULL ||
      !g_variant_is_of_type (variant, get_wire_type (pspec)))
    return FALSE;

  g_dbus_gvariant_to_gvalue (variant, &value);
  if (g_param_value_validate (pspec, &value))
    return FALSE;

  g_object_set_property (G_OBJECT (options), name, &value);
  return TRUE;
}

SpRecordOptions *
sp_remote_options_decode (GVariant *variant, GError **error)
{
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();

  for (gsize i = 0; i < g_variant_n_children (variant); i++)
    {
      g_autoptr (GVariant) value = NULL;
      const char *name;

      g_variant_get_child (variant, i, "{&sv}", &name, &value);
      if (!decode_option (options, name, value))
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                       "this version of sysprof-cli does not take the option %s", name);
          return NULL;
        }
    }

  return g_steal_pointer (&options);
}
