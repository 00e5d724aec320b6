/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"

#define MIN_MESSAGE_SIZE 16

/* What the table shows of a D-Bus message. A reply shows the member name of the call that it
 * answers.
 */
typedef struct
{
  char *sender;
  char *destination;
  char *member;
  char *interface;
  GDBusMessageType type;
  gint64 wait; /* the time between a call and its reply, or -1 */
} Message;

struct _SpBusPage
{
  SpListPage parent_instance;

  GtkWidget *text;
};

G_DEFINE_FINAL_TYPE (SpBusPage, sp_bus_page, SP_TYPE_LIST_PAGE)

static void
message_clear (gpointer data)
{
  Message *self = data;

  g_free (self->sender);
  g_free (self->destination);
  g_free (self->member);
  g_free (self->interface);
}

static GDBusMessage *
parse (const SpDocumentBusMessage *stored)
{
  if (stored->size < MIN_MESSAGE_SIZE)
    return NULL;
  return g_dbus_message_new_from_blob ((guchar *) stored->data, stored->size,
                                       G_DBUS_CAPABILITY_FLAGS_UNIX_FD_PASSING, NULL);
}

static char *
dup_header (GDBusMessage *message, GDBusMessageHeaderField field)
{
  GVariant *value = g_dbus_message_get_header (message, field);

  return value != NULL && g_variant_is_of_type (value, G_VARIANT_TYPE_STRING)
             ? g_variant_dup_string (value, NULL)
             : g_strdup ("");
}

/* @calls maps a key of bus, sender and serial to the row of that call, plus 1. */
static void
pair_with_call (SpListing *listing, guint row, GDBusMessage *parsed, GHashTable *calls)
{
  const SpDocumentBusMessage *stored = sp_document_get_bus_message (listing->document, row);
  Message *self = sp_listing_item (listing, Message, row);
  GVariant *serial = g_dbus_message_get_header (parsed, G_DBUS_MESSAGE_HEADER_FIELD_REPLY_SERIAL);
  g_autofree char *key = NULL;
  Message *call;
  guint found;

  if (self->type == G_DBUS_MESSAGE_TYPE_METHOD_CALL)
    g_hash_table_insert (
        calls,
        g_strdup_printf ("%s %s %u", stored->bus, self->sender, g_dbus_message_get_serial (parsed)),
        GUINT_TO_POINTER (row + 1));
  if (serial == NULL || !g_variant_is_of_type (serial, G_VARIANT_TYPE_UINT32) ||
      self->type == G_DBUS_MESSAGE_TYPE_METHOD_CALL)
    return;

  key = g_strdup_printf ("%s %s %u", stored->bus, self->destination, g_variant_get_uint32 (serial));
  if ((found = GPOINTER_TO_UINT (g_hash_table_lookup (calls, key))) == 0)
    return;

  call = sp_listing_item (listing, Message, found - 1);
  call->wait = self->wait =
      stored->time - sp_document_get_bus_message (listing->document, found - 1)->time;
  g_free (self->member);
  g_free (self->interface);
  self->member = g_strdup (call->member);
  self->interface = g_strdup (call->interface);
  g_hash_table_remove (calls, key);
}

static void
list_messages (SpListing *listing, GCancellable *cancellable)
{
  g_autoptr (GHashTable) calls = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  const SpMatches *matches = listing->matches;

  listing->items = g_array_new (FALSE, FALSE, sizeof (Message));
  g_array_set_clear_func (listing->items, message_clear);

  for (guint i = 0; i < sp_document_get_n_bus_messages (listing->document) &&
                    !g_cancellable_is_cancelled (cancellable);
       i++)
    {
      const SpDocumentBusMessage *stored = sp_document_get_bus_message (listing->document, i);
      g_autoptr (GDBusMessage) parsed = parse (stored);
      GDBusMessageType type =
          parsed != NULL ? g_dbus_message_get_message_type (parsed) : G_DBUS_MESSAGE_TYPE_INVALID;
      const Message *self;

      if (parsed == NULL)
        parsed = g_dbus_message_new ();
      g_array_append_val (
          listing->items,
          ((Message){ dup_header (parsed, G_DBUS_MESSAGE_HEADER_FIELD_SENDER),
                      dup_header (parsed, G_DBUS_MESSAGE_HEADER_FIELD_DESTINATION),
                      dup_header (parsed, G_DBUS_MESSAGE_HEADER_FIELD_MEMBER),
                      dup_header (parsed, G_DBUS_MESSAGE_HEADER_FIELD_INTERFACE), type, -1 }));
      pair_with_call (listing, i, parsed, calls);

      self = sp_listing_item (listing, Message, i);
      if (sp_listing_admits (listing, stored->time, -1) &&
          (sp_matches_has_text (matches, self->member) ||
           sp_matches_has_text (matches, self->interface) ||
           sp_matches_has_text (matches, self->sender) ||
           sp_matches_has_text (matches, self->destination)))
        g_array_append_val (listing->rows, i);
    }
}

static const Message *
get_message (gpointer self, guint row)
{
  return sp_listing_item (sp_list_page_get_listing (self), Message, row);
}

static const SpDocumentBusMessage *
get_stored (gpointer self, guint row)
{
  return sp_document_get_bus_message (sp_list_page_get_listing (self)->document, row);
}

static void
time_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_time (cell, get_stored (self, row)->time);
}

static void
bus_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, get_stored (self, row)->bus);
}

static void
type_cell (gpointer self, guint row, SpCell *cell)
{
  static const char *const titles[] = {
    [G_DBUS_MESSAGE_TYPE_INVALID] = N_ ("Unknown"),
    [G_DBUS_MESSAGE_TYPE_METHOD_CALL] = N_ ("Call"),
    [G_DBUS_MESSAGE_TYPE_METHOD_RETURN] = N_ ("Reply"),
    [G_DBUS_MESSAGE_TYPE_ERROR] = N_ ("Error"),
    [G_DBUS_MESSAGE_TYPE_SIGNAL] = N_ ("Signal"),
  };
  guint type = get_message (self, row)->type;

  cell->text = g_strdup (_(titles[type < G_N_ELEMENTS (titles) ? type : 0]));
  cell->bold = type == G_DBUS_MESSAGE_TYPE_ERROR;
}

static void
member_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, get_message (self, row)->member);
  cell->detail = sp_ui_format_line (get_message (self, row)->interface, 255);
}

static void
sender_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, get_message (self, row)->sender);
}

static void
destination_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, get_message (self, row)->destination);
}

static void
wait_cell (gpointer self, guint row, SpCell *cell)
{
  if (get_message (self, row)->wait >= 0)
    cell->text = sp_ui_format_duration (get_message (self, row)->wait);
}

SP_DEFINE_ITEM_COMPARE (compare_types, Message, type)
SP_DEFINE_ITEM_COMPARE (compare_waits, Message, wait)

static int
compare_members (gconstpointer listing, guint a, guint b)
{
  return strcmp (sp_listing_item (listing, Message, a)->member,
                 sp_listing_item (listing, Message, b)->member);
}

static const SpColumn columns[] = {
  { N_ ("Time"), SP_COLUMN_NUMBER, 9, time_cell, sp_compare_rows },
  { N_ ("Bus"), SP_COLUMN_DIM, 9, bus_cell, NULL, 1000 },
  { N_ ("Type"), SP_COLUMN_TEXT, 8, type_cell, compare_types },
  { N_ ("Member"), SP_COLUMN_TEXT, 0, member_cell, compare_members },
  { N_ ("From"), SP_COLUMN_DIM, 18, sender_cell, NULL, 1000 },
  { N_ ("To"), SP_COLUMN_DIM, 22, destination_cell },
  { N_ ("Round Trip"), SP_COLUMN_NUMBER, 11, wait_cell, compare_waits },
};

static void
show_details (SpListPage *page, guint row)
{
  const SpDocumentBusMessage *stored = get_stored (page, row);
  g_autoptr (GDBusMessage) parsed = parse (stored);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *path = NULL;
  g_autofree char *error = NULL;

  if (parsed == NULL)
    g_string_append (text, stored->size == 0 ? _("The message was too large to store.")
                                             : _("The message is malformed."));
  else
    {
      const Message *message = get_message (page, row);
      GVariant *object = g_dbus_message_get_header (parsed, G_DBUS_MESSAGE_HEADER_FIELD_PATH);
      GVariant *body = g_dbus_message_get_body (parsed);

      path = object != NULL ? g_variant_print (object, FALSE) : NULL;
      error = dup_header (parsed, G_DBUS_MESSAGE_HEADER_FIELD_ERROR_NAME);
      g_string_printf (text, "%s → %s  %s\n%s.%s  %s\n\n", message->sender,
                       message->destination[0] != '\0' ? message->destination : "*",
                       path != NULL ? path : "", message->interface, message->member, error);
      if (body != NULL)
        g_variant_print_string (body, text, TRUE);
    }
  sp_text_pane_set_text (SP_BUS_PAGE (page)->text, text->str, text->len);
}

static gboolean
has_data (SpPage *page)
{
  return sp_document_get_n_bus_messages (sp_view_state_get_document (sp_page_get_state (page))) > 0;
}

static void
sp_bus_page_constructed (GObject *object)
{
  SpListPage *page = SP_LIST_PAGE (object);

  G_OBJECT_CLASS (sp_bus_page_parent_class)->constructed (object);

  SP_BUS_PAGE (page)->text = sp_text_pane_new (_("The whole message"));
  sp_list_page_set_details (page, SP_BUS_PAGE (page)->text);
  sp_table_set_natural_order (sp_list_page_get_table (page), 0, GTK_SORT_ASCENDING);
}

static void
sp_bus_page_class_init (SpBusPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);
  SpListPageClass *list_class = SP_LIST_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_bus_page_constructed;
  page_class->name = "dbus";
  page_class->title = N_ ("D-Bus");
  page_class->has_data = has_data;
  list_class->columns = columns;
  list_class->n_columns = G_N_ELEMENTS (columns);
  list_class->placeholder = N_ ("No message matches the filters");
  list_class->list = list_messages;
  list_class->show_details = show_details;
}

static void
sp_bus_page_init (SpBusPage *self)
{
}
