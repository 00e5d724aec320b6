/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>

#include "base/sp-regular-file-private.h"
#include "record/spawn/sp-spawnable-private.h"

/**
 * SpSpawnable:
 *
 * A command that is about to be spawned: its arguments, environment, directory and descriptors.
 * Sources may change it in [vfunc@Source.modify_spawn].
 */
struct _SpSpawnable
{
  GObject parent_instance;

  char **argv;
  char **env;
  char *cwd;
  GArray *fds;
  gboolean has_terminal;
};

G_DEFINE_FINAL_TYPE (SpSpawnable, sp_spawnable, G_TYPE_OBJECT)

static void
replace_strv (char ***strv, const char *const *value)
{
  char **copy = value != NULL ? g_strdupv ((char **) value) : g_new0 (char *, 1);

  g_strfreev (*strv);
  *strv = copy;
}

static void
clear_fd_mapping (gpointer data)
{
  sp_clear_fd (&((SpFdMapping *) data)->fd);
}

static void
sp_spawnable_finalize (GObject *object)
{
  SpSpawnable *self = SP_SPAWNABLE (object);

  g_strfreev (self->argv);
  g_strfreev (self->env);
  g_free (self->cwd);
  g_array_unref (self->fds);

  G_OBJECT_CLASS (sp_spawnable_parent_class)->finalize (object);
}

static void
sp_spawnable_class_init (SpSpawnableClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_spawnable_finalize;
}

static void
sp_spawnable_init (SpSpawnable *self)
{
  self->argv = g_new0 (char *, 1);
  self->env = g_get_environ ();
  self->fds = g_array_new (FALSE, FALSE, sizeof (SpFdMapping));
  g_array_set_clear_func (self->fds, clear_fd_mapping);
}

/**
 * sp_spawnable_new:
 *
 * Returns: (transfer full): a command with no arguments, and the environment of this process
 */
SpSpawnable *
sp_spawnable_new (void)
{
  return g_object_new (SP_TYPE_SPAWNABLE, NULL);
}

/**
 * sp_spawnable_get_argv:
 * @self: a command
 *
 * Returns: (transfer none) (array zero-terminated=1): the program and its arguments
 */
const char *const *
sp_spawnable_get_argv (SpSpawnable *self)
{
  g_return_val_if_fail (SP_IS_SPAWNABLE (self), NULL);

  return (const char *const *) self->argv;
}

/**
 * sp_spawnable_set_argv:
 * @self: a command
 * @argv: (array zero-terminated=1) (nullable): the program and its arguments
 *
 * A program without a slash is looked up in the `PATH` of the command's own environment.
 */
void
sp_spawnable_set_argv (SpSpawnable *self, const char *const *argv)
{
  g_return_if_fail (SP_IS_SPAWNABLE (self));

  replace_strv (&self->argv, argv);
}

/**
 * sp_spawnable_get_environ:
 * @self: a command
 *
 * Returns: (transfer none) (array zero-terminated=1): the environment, as `KEY=VALUE` strings
 */
const char *const *
sp_spawnable_get_environ (SpSpawnable *self)
{
  g_return_val_if_fail (SP_IS_SPAWNABLE (self), NULL);

  return (const char *const *) self->env;
}

void
sp_spawnable_set_environ (SpSpawnable *self, const char *const *env)
{
  replace_strv (&self->env, env);
}

/**
 * sp_spawnable_getenv:
 * @self: a command
 * @key: the name of a variable
 *
 * Returns: (nullable): its value in the command's environment
 */
const char *
sp_spawnable_getenv (SpSpawnable *self, const char *key)
{
  g_return_val_if_fail (SP_IS_SPAWNABLE (self), NULL);
  g_return_val_if_fail (key != NULL, NULL);

  return g_environ_getenv (self->env, key);
}

/**
 * sp_spawnable_setenv:
 * @self: a command
 * @key: the name of a variable
 * @value: (nullable): its value, or %NULL to remove it
 *
 * Changes the command's environment.
 */
void
sp_spawnable_setenv (SpSpawnable *self, const char *key, const char *value)
{
  g_return_if_fail (SP_IS_SPAWNABLE (self));
  g_return_if_fail (key != NULL && strchr (key, '=') == NULL);

  if (value != NULL)
    self->env = g_environ_setenv (self->env, key, value, TRUE);
  else
    self->env = g_environ_unsetenv (self->env, key);
}

/**
 * sp_spawnable_get_cwd:
 * @self: a command
 *
 * Returns: (nullable) (type filename): its directory, or %NULL for that of this process
 */
const char *
sp_spawnable_get_cwd (SpSpawnable *self)
{
  g_return_val_if_fail (SP_IS_SPAWNABLE (self), NULL);

  return self->cwd;
}

/**
 * sp_spawnable_set_cwd:
 * @self: a command
 * @cwd: (nullable) (type filename): its directory, or %NULL for that of this process
 *
 * Sets where the command runs.
 */
void
sp_spawnable_set_cwd (SpSpawnable *self, const char *cwd)
{
  char *copy;

  g_return_if_fail (SP_IS_SPAWNABLE (self));

  copy = g_strdup (cwd);
  g_free (self->cwd);
  self->cwd = copy;
}

static int
find_child_fd (SpSpawnable *self, int child_fd)
{
  for (guint i = 0; i < self->fds->len; i++)
    if (g_array_index (self->fds, SpFdMapping, i).child_fd == child_fd)
      return i;

  return -1;
}

/**
 * sp_spawnable_take_fd:
 * @self: a command
 * @fd: a descriptor, which @self closes
 * @child_fd: its number in the command, or -1 for a free number of 3 or more
 *
 * Passes a descriptor on to the command, in place of any other with that number.
 *
 * Returns: its number in the command
 */
int
sp_spawnable_take_fd (SpSpawnable *self, int fd, int child_fd)
{
  SpFdMapping mapping = { fd, child_fd };
  int replaced;

  g_return_val_if_fail (SP_IS_SPAWNABLE (self), -1);
  g_return_val_if_fail (fd >= 0, -1);

  /* Prefer the number that @fd has here. No other inherited descriptor can have it, so the command
   * loses none.
   */
  if (child_fd < 0)
    for (mapping.child_fd = MAX (fd, 3); find_child_fd (self, mapping.child_fd) >= 0;)
      mapping.child_fd++;
  else if ((replaced = find_child_fd (self, child_fd)) >= 0)
    g_array_remove_index (self->fds, replaced);

  g_array_append_val (self->fds, mapping);
  return mapping.child_fd;
}

const SpFdMapping *
sp_spawnable_get_fds (SpSpawnable *self, guint *n_fds)
{
  *n_fds = self->fds->len;
  return (const SpFdMapping *) self->fds->data;
}

void
sp_spawnable_take_terminal (SpSpawnable *self, int fd)
{
  sp_spawnable_take_fd (self, fd, STDIN_FILENO);
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
    if ((fd = fcntl (fd, F_DUPFD_CLOEXEC, 3)) >= 0)
      sp_spawnable_take_fd (self, fd, stream);
  self->has_terminal = TRUE;
}

int
sp_spawnable_get_terminal (SpSpawnable *self)
{
  return self->has_terminal ? sp_spawnable_get_stream (self, STDIN_FILENO) : -1;
}

int
sp_spawnable_get_stream (SpSpawnable *self, int stream)
{
  int index = find_child_fd (self, stream);

  return index >= 0 ? g_array_index (self->fds, SpFdMapping, index).fd : stream;
}
