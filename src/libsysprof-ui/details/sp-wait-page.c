/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The selected wait: where its thread was, beside where the thread that ended it was. */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-waiting-private.h"
#include "core/sp-worker-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"

#define MAX_NAME_CHARS 120

/* One of the two stacks. A row of its table is a stack, and shows the innermost frame of that. */
typedef struct
{
  SpWaitPage *page;
  GtkLabel *title, *note;
  SpTable *table;
} Side;

struct _SpWaitPage
{
  SpPage parent_instance;

  GtkLabel *title, *subtitle, *holder;
  GtkCheckButton *shows_kernel;
  Side waiter, waker;

  SpDocument *document;
  SpWait wait;
  SpWorker holder_finder;
};

G_DEFINE_FINAL_TYPE (SpWaitPage, sp_wait_page, SP_TYPE_PAGE)

static const SpDocumentFrame *
get_frame (const Side *side, guint stack)
{
  return sp_document_get_frame (side->page->document,
                                sp_document_get_stack_frame (side->page->document, stack));
}

static guint
get_function (gpointer owner, guint stack)
{
  const Side *side = owner;

  return side->page->document ==
                     sp_view_state_get_document (sp_page_get_state (SP_PAGE (side->page))) &&
                 stack != SP_NO_ROW
             ? get_frame (side, stack)->function
             : SP_NO_ID;
}

static void
function_cell (gpointer owner, guint stack, SpCell *cell)
{
  const Side *side = owner;
  guint32 function = get_frame (side, stack)->function;

  sp_cell_set_function (cell, side->page->document, function);
  if (sp_document_get_function (side->page->document, function)->kind == SP_CODE_KIND_WAITING)
    cell->color = sp_palette_state (sp_thread_state_of_wait (side->page->document, function));
  cell->bold = sp_document_is_own_function (side->page->document, function);
}

static void
line_cell (gpointer side, guint stack, SpCell *cell)
{
  const SpDocumentFrame *frame = get_frame (side, stack);
  g_autofree char *file = frame->file != NULL ? g_path_get_basename (frame->file) : NULL;
  g_autofree char *place =
      file != NULL && frame->line > 0 ? g_strdup_printf ("%s:%u", file, frame->line) : NULL;

  sp_cell_set_line (cell, place);
}

static const SpColumn columns[] = {
  { N_ ("Function, Innermost First"), SP_COLUMN_TEXT, 0, function_cell },
  { N_ ("Line"), SP_COLUMN_DIM, 22, line_cell, NULL, 380 },
};

/* Returns whether the stack has frames of the kernel. */
static gboolean
show_stack (Side *side, guint32 stack)
{
  SpDocument *document = side->page->document;
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint));
  gboolean has_kernel = FALSE;

  for (; stack != SP_NO_ID; stack = sp_document_get_stack_caller (document, stack))
    {
      gboolean is_kernel =
          sp_document_get_function (document, sp_stack_get_function (document, stack))->kind ==
          SP_CODE_KIND_KERNEL;

      has_kernel |= is_kernel;
      if (!is_kernel || gtk_check_button_get_active (side->page->shows_kernel) ||
          (rows->len == 0 && sp_document_get_stack_caller (document, stack) == SP_NO_ID))
        g_array_append_val (rows, stack);
    }

  gtk_widget_set_visible (GTK_WIDGET (side->table), rows->len > 0);
  sp_table_select (side->table, SP_NO_ROW);
  sp_table_set_rows (side->table, rows, NULL);
  sp_table_scroll_to_top (side->table);
  return has_kernel;
}

static void
show_stacks (SpWaitPage *self)
{
  gboolean has_kernel = show_stack (&self->waiter, self->wait.stack);

  has_kernel |= show_stack (&self->waker, self->wait.waker_stack);
  gtk_widget_set_visible (GTK_WIDGET (self->shows_kernel), has_kernel);
}

static char *
format_thread (SpDocument *document, guint32 id)
{
  const SpDocumentThread *thread = sp_document_get_thread (document, id);
  const SpDocumentProcess *process = sp_document_get_process (document, thread->process);
  g_autofree char *name = sp_ui_format_line (
      thread->tid == process->pid ? process->title : thread->name, MAX_NAME_CHARS);

  return g_strdup_printf ("%s %d", name, thread->tid);
}

static char *
format_cause (const SpWait *wait)
{
  static const char *const phrases[SP_THREAD_STATE_IDLE] = {
    [SP_WAIT_CAUSE_UNKNOWN] = N_ ("A wait whose cause is not known"),
    [SP_WAIT_CAUSE_CPU] = N_ ("Waiting for a CPU"),
    [SP_WAIT_CAUSE_LOCK] = N_ ("Waiting for a lock"),
    [SP_WAIT_CAUSE_CONDITION] = N_ ("Waiting for a condition"),
    [SP_WAIT_CAUSE_JOIN] = N_ ("Waiting for a thread to end"),
    [SP_WAIT_CAUSE_CHILD] = N_ ("Waiting for a child process"),
    [SP_WAIT_CAUSE_PIPE] = N_ ("Waiting for a pipe"),
    [SP_WAIT_CAUSE_SOCKET] = N_ ("Waiting for a socket"),
    [SP_WAIT_CAUSE_FILE] = N_ ("Waiting for a file"),
    [SP_WAIT_CAUSE_PAGE_FAULT] = N_ ("Waiting for a page of memory"),
    [SP_WAIT_CAUSE_SLEEP] = N_ ("Sleeping"),
    [SP_WAIT_CAUSE_EVENTS] = N_ ("Waiting for events"),
  };
  const char *phrase =
      _(phrases[wait->cause < G_N_ELEMENTS (phrases) ? wait->cause : SP_WAIT_CAUSE_UNKNOWN]);
  g_autofree char *object = sp_ui_format_line (wait->object, MAX_NAME_CHARS);
  g_autofree char *duration = sp_ui_format_duration (wait->duration);

  return g_strconcat (phrase, object[0] != '\0' ? ": " : "", object, " · ", duration, NULL);
}

static void
show_heading (SpWaitPage *self)
{
  const SpWait *wait = &self->wait;
  gint64 step = CLAMP (wait->duration / 10, 1, 1000000);
  g_autofree char *title = format_cause (wait);
  g_autofree char *from = sp_ui_format_time (wait->time, step);
  g_autofree char *to = sp_ui_format_time (wait->time + wait->duration, step);
  /* Translators: two times */
  g_autofree char *subtitle = g_strdup_printf (_("From %s to %s"), from, to);

  gtk_label_set_label (self->title, title);
  gtk_label_set_label (self->subtitle, subtitle);
}

typedef struct
{
  SpDocument *document;
  SpQuery *query;
  SpLocks *locks;
} HolderSearch;

static void
holder_search_free (gpointer data)
{
  g_autofree HolderSearch *search = data;

  g_object_unref (search->document);
  sp_query_free (search->query);
  g_clear_object (&search->locks);
}

static void
find_holder (gpointer data, GCancellable *cancellable)
{
  HolderSearch *search = data;

  search->locks = sp_locks_new (search->document, search->query, NULL);
}

static void
show_holder (gpointer owner, gpointer data)
{
  const HolderSearch *search = data;
  const SpLock *lock = search->locks != NULL && sp_locks_get_n_locks (search->locks) > 0
                           ? sp_locks_get_lock (search->locks, 0)
                           : NULL;
  g_autofree char *name = NULL, *share = NULL, *note = NULL;

  if (lock == NULL || lock->holders[0].function == SP_NO_ID)
    return;

  name = sp_ui_format_line (lock->holders[0].name, MAX_NAME_CHARS);
  share = sp_ui_format_percent ((double) lock->holders[0].time / (double) lock->time);
  /* Translators: a function and a percentage */
  note = g_strdup_printf (_("%s held the lock for %s of this wait."), name, share);
  gtk_label_set_label (SP_WAIT_PAGE (owner)->holder, note);
  gtk_widget_set_visible (GTK_WIDGET (SP_WAIT_PAGE (owner)->holder), TRUE);
}

static SpQuery *
query_for_wait_new (SpWaitPage *self)
{
  SpQuery *query = sp_query_new ();

  sp_query_set_time_range (query, self->wait.time, self->wait.time + self->wait.duration);
  sp_query_add_number (query, SP_FILTER_KIND_THREAD,
                       sp_document_get_thread (self->document, self->wait.thread)->whole);
  return query;
}

/* The thread that ends a wait for a lock has often only just got it from the one that kept it long.
 */
static void
look_for_holder (SpWaitPage *self)
{
  HolderSearch search = { 0 };

  sp_worker_cancel (&self->holder_finder);
  gtk_widget_set_visible (GTK_WIDGET (self->holder), FALSE);
  if (self->wait.cause != SP_WAIT_CAUSE_LOCK)
    return;

  search = (HolderSearch){ g_object_ref (self->document), query_for_wait_new (self) };
  sp_worker_start (&self->holder_finder, sp_page_get_state (SP_PAGE (self)), find_holder,
                   show_holder, self, g_memdup2 (&search, sizeof search), holder_search_free);
}

static void
show_waiter (SpWaitPage *self)
{
  g_autofree char *thread = format_thread (self->document, self->wait.thread);
  /* Translators: the name and the id of a thread */
  g_autofree char *title = g_strdup_printf (_("Where %s waited"), thread);

  gtk_label_set_label (self->waiter.title, title);
  gtk_label_set_label (self->waiter.note, self->wait.is_idle
                       ? _("It was idle: it waited for work, and nothing waited for it.")
                       : "");
}

static void
show_no_waker (SpWaitPage *self)
{
  const char *title = _("No Thread Ended It"), *note;

  switch (self->wait.cause)
    {
    case SP_WAIT_CAUSE_CPU:
      note = _("It could run, but no CPU was free for it.");
      break;
    case SP_WAIT_CAUSE_SLEEP:
      note = _("It asked to sleep for a time.");
      break;
    case SP_WAIT_CAUSE_LOCK:
      title = _("The Holder Is Not Known");
      note = _("The recording does not say which thread held the lock at the end of this wait.");
      break;
    default:
      title = _("What Ended It Is Not Known");
      note = _("It may have been a device, a timeout, a process that was not recorded, or a thread that was not seen to do so.");
    }

  gtk_label_set_label (self->waker.title, title);
  gtk_label_set_label (self->waker.note, note);
}

static void
show_waker (SpWaitPage *self)
{
  const SpWait *wait = &self->wait;
  g_autofree char *thread = format_thread (self->document, wait->waker);
  /* Translators: the name and the id of a thread */
  g_autofree char *title = g_strdup_printf (wait->has_exact_waker ? _("Where %s woke it")
                                                                  : _("It waited for %s"), thread);

  gtk_label_set_label (self->waker.title, title);
  gtk_label_set_label (self->waker.note,
                       wait->has_exact_waker ? _("The kernel reported this wake-up.")
                                             : wait->waker_stack != SP_NO_ID
                       ? _("The wake-up was not recorded. This is its stack shortly before.")
                       : _("The stack of that thread is not known."));
}

static void
sp_wait_page_update (SpPage *page, SpChange changes)
{
  SpWaitPage *self = SP_WAIT_PAGE (page);
  SpViewState *state = sp_page_get_state (page);

  if (!(changes & SP_CHANGE_WAIT) || sp_view_state_get_wait (state) < 0)
    return;

  /* The rows of both tables are stacks of the last document, so they go first. */
  sp_table_set_rows (self->waiter.table, g_array_new (FALSE, FALSE, sizeof (guint)), NULL);
  sp_table_set_rows (self->waker.table, g_array_new (FALSE, FALSE, sizeof (guint)), NULL);
  sp_worker_discard (self->document, g_object_unref);
  self->document = g_object_ref (sp_view_state_get_document (state));
  sp_document_read_wait (self->document, sp_view_state_get_wait (state), &self->wait);

  show_heading (self);
  look_for_holder (self);
  show_waiter (self);
  if (self->wait.waker != SP_NO_ID)
    show_waker (self);
  else
    show_no_waker (self);
  show_stacks (self);
}

static gboolean
has_data (SpPage *page)
{
  return sp_view_state_get_wait (sp_page_get_state (page)) >= 0;
}

static void
close_wait (SpPage *page)
{
  sp_view_state_set_wait (sp_page_get_state (page), -1);
}

/* The critical path of the thread during the wait is what the wait was for, through any number of
 * other threads.
 */
static void
explain_wait (SpWaitPage *self)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  g_autoptr (SpQuery) query = query_for_wait_new (self);

  sp_query_set_metric (query, "critical-path");
  sp_view_state_set_query (state, query);
  sp_view_state_set_function (state, SP_NO_ID);
  sp_view_state_show_page (state, "flame-graph");
}

static GtkWidget *
create_side (SpWaitPage *self, Side *side, const char *name, const char *label)
{
  GtkWidget *box =
      g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "name", name, NULL);
  GtkWidget *heading = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL,
                                     "css-classes", (const char *[]){ "pane-heading", NULL }, NULL);

  side->page = self;
  side->title = GTK_LABEL (sp_label_new ("", "heading", FALSE));
  side->note = GTK_LABEL (sp_label_new ("", "caption dim-label", TRUE));
  side->table = SP_TABLE (sp_table_new (sp_page_get_state (SP_PAGE (self)), label, columns,
                                        G_N_ELEMENTS (columns), side));
  gtk_label_set_width_chars (side->note, 20);
  sp_table_set_function_func (side->table, get_function);
  gtk_widget_set_vexpand (GTK_WIDGET (side->table), TRUE);

  gtk_box_append (GTK_BOX (heading), GTK_WIDGET (side->title));
  gtk_box_append (GTK_BOX (heading), GTK_WIDGET (side->note));
  gtk_box_append (GTK_BOX (box), heading);
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (side->table));
  return box;
}

static GtkWidget *
create_bar (SpWaitPage *self)
{
  GtkWidget *bar = sp_page_bar_new ();

  self->title = g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "css-classes",
                              (const char *[]){ "heading", "numeric", NULL }, NULL);
  self->subtitle = GTK_LABEL (sp_label_new ("", "hint numeric", FALSE));
  self->shows_kernel = GTK_CHECK_BUTTON (gtk_check_button_new_with_label (_("Kernel Frames")));
  g_signal_connect_swapped (self->shows_kernel, "toggled", G_CALLBACK (show_stacks), self);

  gtk_widget_set_name (bar, "wait-heading");
  gtk_widget_add_css_class (bar, "wait-heading");
  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->title));
  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->subtitle));
  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->shows_kernel));
  sp_page_bar_add_button (bar, _("Profile This Wait"),
                                  _("Show what other threads did while this one waited for them"),
                                     G_CALLBACK (explain_wait), self);
  sp_page_bar_add_button (bar, _("Close"), _("Deselect the wait"), G_CALLBACK (close_wait), self);
  return bar;
}

static void
sp_wait_page_constructed (GObject *object)
{
  SpWaitPage *self = SP_WAIT_PAGE (object);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0), *stacks;

  G_OBJECT_CLASS (sp_wait_page_parent_class)->constructed (object);

  self->holder = GTK_LABEL (sp_label_new ("", "wait-holder", FALSE));
  gtk_widget_set_name (GTK_WIDGET (self->holder), "holder");
  gtk_box_append (GTK_BOX (box), create_bar (self));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->holder));
  stacks = sp_halves_new (
      create_side (self, &self->waiter, "waiter", _("The stack that waited")),
                   create_side (self, &self->waker, "waker", _("The stack that ended the wait")));
  gtk_widget_add_css_class (stacks, "wait-stacks");
  gtk_box_append (GTK_BOX (box), stacks);
  adw_bin_set_child (ADW_BIN (self), box);
}

static void
sp_wait_page_dispose (GObject *object)
{
  sp_worker_cancel (&SP_WAIT_PAGE (object)->holder_finder);
  G_OBJECT_CLASS (sp_wait_page_parent_class)->dispose (object);
  sp_worker_discard (g_steal_pointer (&SP_WAIT_PAGE (object)->document), g_object_unref);
}

static void
sp_wait_page_class_init (SpWaitPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_wait_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = sp_wait_page_dispose;
  page_class->name = "wait";
  page_class->title = N_ ("Wait");
  page_class->has_data = has_data;
  page_class->update = sp_wait_page_update;
}

static void
sp_wait_page_init (SpWaitPage *self)
{
}
