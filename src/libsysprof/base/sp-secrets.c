/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds credentials in command lines. Each function sets a flag for each byte that is secret, in
 * an array as long as its text. A word that may be a command line itself, such as the script of
 * `sh -c`, is split and searched in turn, and its flags are carried back through the quoting.
 */

#include "base/sp-secrets.h"

#include <string.h>

#include "base/sp-secret-names-private.h"

#define SPACES " \t\r\n"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"
#define AUTH_SCHEMES "ApiKey Basic Bearer Digest Negotiate OAuth Token"

/* Text in more levels of quotes than this is masked whole. */
#define MAX_DEPTH 8
/* How far to look for the end of a password that has a slash in it. */
#define MAX_URL_PASSWORD 256

/* Options that hold a credential only for certain programs. */
static const struct
{
  const char *programs;
  const char *option;
  gboolean takes_next_word; /* If not, only a value that is attached counts. */
} program_options[] = {
  { "mysql mysqladmin mysqlbinlog mysqlcheck mysqldump mysqlimport mysqlpump mysqlsh mysqlshow "
    "mysqlslap mariadb mariadb-admin mariadb-check mariadb-dump mariadb-import mariadb-slap "
    "7z 7za 7zz rar unrar",
    "-p", FALSE },
  { "sshpass login cqlsh mongo mongosh mongodump mongoexport mongoimport mongorestore", "-p",
    TRUE },
  { "redis-cli redis-benchmark valkey-cli valkey-benchmark memtier_benchmark http https", "-a",
    TRUE },
  { "redis-cli valkey-cli", "auth", TRUE },
  { "redis-cli valkey-cli", "AUTH", TRUE },
  { "curl", "-u", TRUE },
  { "curl smbclient rpcclient", "-U", TRUE },
  { "curl", "-b", TRUE },
  { "curl", "--user", TRUE },
  { "curl", "--proxy-user", TRUE },
  { "ab", "-A", TRUE },
  { "zip unzip sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub", "-P", TRUE },
  { "ldapadd ldapdelete ldapmodify ldapsearch ldapwhoami", "-w", TRUE },
  { "openssl", "-k", TRUE },
  { "openssl", "-K", TRUE },
};

/* What the words so far say about the next one. */
typedef struct
{
  guint depth;
  guint32 programs;   /* a bit for each entry of program_options that applies */
  SpSecrecy expected; /* the secrecy of the name whose value is the next word */
  gboolean follows_label;
  gboolean follows_set;
  gboolean is_script;
} Scan;

static void find_in_line (const char *line, guint8 *secret, guint depth);

static gboolean
is_in (char c, const char *set)
{
  return c != '\0' && strchr (set, c) != NULL;
}

static void
flag_value (const char *word, guint8 *secret, gsize start, gsize end, SpSecrecy secrecy)
{
  if (sp_value_is_secret (word + start, end - start, secrecy))
    memset (secret + start, TRUE, end - start);
}

/* The user information of the URL whose "://" is at @colon. */
static void
find_in_authority (const char *word, guint8 *secret, gsize colon)
{
  const char *start = word + colon + 3;
  gsize length = strcspn (start, "/?#" SPACES);
  const char *end = memrchr (start, '@', length);
  const char *port = memchr (start, ':', length);

  /* If what follows the colon is not a port number, it is a password. That may contain a slash, so
   * look further for the @.
   */
  if (port != NULL && *start != '[' && port + 1 + strspn (port + 1, G_CSET_DIGITS) < start + length)
    for (const char *at = start + length;
         at < port + MAX_URL_PASSWORD && *at != '\0' && !is_in (*at, SPACES); at++)
      end = *at == '@' ? at : end;

  /* A user name without a password may be a token, so mask it too, except in an SSH URL. */
  if (end != NULL && (port != NULL || colon < 3 || strncmp (word + colon - 3, "ssh", 3) != 0))
    memset (secret + (start - word), TRUE, end - start);
}

/* USER:PASSWORD@HOST without a scheme, as Go's database drivers take it. */
static void
find_in_address (const char *word, guint8 *secret, gsize start, gsize colon)
{
  gsize length = strcspn (word + colon + 1, ":=/" SPACES);
  const char *end = memrchr (word + colon + 1, '@', length);

  if (end != NULL && g_ascii_isalnum (end[1]) && !g_str_has_prefix (end, "@sha256:") &&
      !sp_word_is_one_of (word + start, colon - start, "mailto npm"))
    memset (secret + colon + 1, TRUE, end - (word + colon + 1));
}

/* The end of a value in a list of settings. It may contain separators itself, so it lasts until
 * another setting begins.
 */
static gsize
find_next_setting (const char *word, gsize at, char sign)
{
  while (word[at += strcspn (word + at, ";&," SPACES)] != '\0')
    {
      gsize name = at + strspn (word + at, ";&," SPACES);
      gsize end = name + strspn (word + name, NAME_CHARACTERS);

      if (end > name && word[end] == sign && word[end + 1] != '=' && word[end + 1] != '\0')
        break;
      at = end;
    }

  return at;
}

/* The setting whose name runs from @start to the '=' or ':' at @sign. Returns where to go on. */
static gsize
find_in_setting (Scan *self, const char *word, guint8 *secret, gsize start, gsize sign)
{
  char before = start > 0 ? word[start - 1] : '\0';
  gboolean in_url = is_in (before, "?&#");
  gboolean is_label = word[sign] == ':';
  gsize value = sign + 1, end;
  SpSecrecy secrecy;

  if (is_label && (word[value] == ':' || (start > 0 && !is_in (before, "{,="))))
    return value;

  secrecy = sp_name_get_secrecy (word + start, sign - start,
                                 is_label ? SP_NAME_AS_LABEL
                                 : in_url ? SP_NAME_IN_URL
                                          : SP_NAME_ASSIGNED);
  if (secrecy == SP_SECRECY_NONE)
    return value;

  if (is_label)
    {
      value += strspn (word + value, SPACES);
      end = value + strcspn (word + value, SPACES);
      if (sp_word_is_one_of (word + value, end - value, AUTH_SCHEMES))
        value = end + strspn (word + end, SPACES);
    }

  if (word[value] == '\0' && is_label)
    {
      self->expected = secrecy;
      self->follows_label = TRUE;
    }

  if (in_url)
    end = value + strcspn (word + value, "&" SPACES);
  else if (start == 0 && (is_label || word[0] == '-'))
    end = strlen (word);
  else
    end = find_next_setting (word, value, word[sign]);

  flag_value (word, secret, value, end, secrecy);
  return end;
}

/* Finds the secrets that are within one word: in URLs, and in names with their values attached. */
static void
find_in_word (Scan *self, const char *word, guint8 *secret)
{
  for (gsize at = 0; word[at] != '\0';)
    {
      gsize end = at + strspn (word + at, NAME_CHARACTERS);
      /* A name after a space is left for find_in_line(), which splits the word. The exception is a
       * connection string, with "; " between its settings.
       */
      gboolean begins_word =
          at > 0 && is_in (word[at - 1], SPACES) && (at < 2 || word[at - 2] != ';');

      if (g_str_has_prefix (word + end, "://"))
        find_in_authority (word, secret, end);
      else if (end > at && !begins_word && is_in (word[end], "=:"))
        {
          if (word[end] == ':' && (at == 0 || word[at - 1] == '='))
            find_in_address (word, secret, at, end);
          at = find_in_setting (self, word, secret, at, end);
          continue;
        }

      at = end + (word[end] != '\0');
    }
}

/* Where the value of @option begins in @word, or 0 if @word is not that option. */
static gsize
match_option (const char *word, const char *option)
{
  gsize length = strlen (option);
  gsize n_flags;

  if (length > 2)
    return g_str_has_prefix (word, option) && (word[length] == '\0' || word[length] == '=')
               ? length + (word[length] == '=')
               : 0;

  /* These are the flags that people run together with curl's -u, as in -sSu. */
  n_flags = word[0] == '-' && option[1] == 'u' ? strspn (word + 1, "fikLsSv") : 0;
  return word[0] == '-' && word[1 + n_flags] == option[1] ? 2 + n_flags : 0;
}

static void
find_program_option (Scan *self, const char *word, guint8 *secret)
{
  gsize length = strlen (word);
  const char *program = word + length;

  while (program > word && !is_in (program[-1], "/;&|(`"))
    program--;

  /* An operator of the shell begins another command. */
  if (self->depth > 1 && length > 0 && is_in (word[length - 1], ";&|"))
    self->programs = 0;

  for (guint i = 0; i < G_N_ELEMENTS (program_options); i++)
    {
      gsize value = self->programs & 1U << i ? match_option (word, program_options[i].option) : 0;

      if (value > 0 && value < length)
        memset (secret + value, TRUE, length - value);
      else if (value > 0 && program_options[i].takes_next_word)
        self->expected = SP_SECRECY_CERTAIN;
      else if (word[0] != '-' &&
               sp_word_is_one_of (program, word + length - program, program_options[i].programs))
        self->programs |= 1U << i;

      /* The -p of the ssh that sshpass runs is a port. */
      if (g_str_equal (program, "ssh") && g_str_equal (program_options[i].option, "-p"))
        self->programs &= ~(1U << i);
    }
}

/* Takes @word as the value of the name before it. */
static void
find_expected (Scan *self, const char *word, guint8 *secret)
{
  gsize length = strlen (word);
  gboolean is_option = word[0] == '-' && (word[1] == '-' || length <= 2);

  if (self->follows_label && sp_word_is_one_of (word, length, AUTH_SCHEMES))
    return;

  while (self->follows_label && length > 0 && is_in (word[length - 1], ",}"))
    length--;

  if (!is_option)
    flag_value (word, secret, 0, length, self->expected);

  self->expected = SP_SECRECY_NONE;
  self->follows_label = FALSE;
}

static void
scan_word (Scan *self, const char *word, guint8 *secret)
{
  gsize length = strlen (word);
  gboolean is_name = word[strspn (word, NAME_CHARACTERS)] == '\0';
  gboolean has_words = strpbrk (word, SPACES) != NULL ||
                       strchr (word, '"') != strrchr (word, '"') ||
                       strchr (word, '\'') != strrchr (word, '\'');

  find_expected (self, word, secret);
  find_program_option (self, word, secret);
  if (!self->is_script || !has_words)
    find_in_word (self, word, secret);
  if (has_words)
    find_in_line (word, secret, self->depth);

  /* A word without leading dashes counts as a name only in `config set NAME VALUE`, as SQL's
   * PASSWORD, and as HTTP's Bearer.
   */
  if (self->expected == SP_SECRECY_NONE && is_name && !secret[0] &&
      (word[0] == '-' || self->follows_set || g_str_equal (word, "PASSWORD") ||
       g_str_equal (word, "Bearer")))
    self->expected = sp_name_get_secrecy (word, length, SP_NAME_AS_OPTION);

  self->follows_set = sp_word_is_one_of (word, length, "set");
  self->is_script = sp_word_is_one_of (word, length, "-c -ec -lc -xc -exc -euc -ic");
}

/* Reads the shell word at @at into @word, and the place in @line of each of its bytes into
 * @origins. A quote that is never closed is an ordinary character, since a line may well be
 * arguments that were joined without quoting. Returns where the word ends.
 */
static gsize
read_word (const char *line, gsize at, GString *word, GArray *origins)
{
  char quote = '\0';

  for (; line[at] != '\0' && (quote != '\0' || !is_in (line[at], SPACES)); at++)
    {
      if (line[at] == quote)
        quote = '\0';
      else if (quote == '\0' && is_in (line[at], "'\"") && strchr (line + at + 1, line[at]) != NULL)
        quote = line[at];
      else
        {
          at += line[at] == '\\' && quote != '\'' && is_in (line[at + 1], "'\"\\ ");
          g_string_append_c (word, line[at]);
          g_array_append_val (origins, at);
        }
    }

  return at;
}

static void
find_in_line (const char *line, guint8 *secret, guint depth)
{
  g_autoptr (GArray) origins = g_array_new (FALSE, FALSE, sizeof (gsize));
  g_autoptr (GString) word = g_string_new (NULL);
  Scan scan = { depth + 1 };

  if (depth > MAX_DEPTH)
    {
      memset (secret, TRUE, strlen (line));
      return;
    }

  for (gsize at = 0; line[at += strspn (line + at, SPACES)] != '\0';)
    {
      g_autofree guint8 *flags = NULL;

      at = read_word (line, at, g_string_truncate (word, 0), g_array_set_size (origins, 0));
      flags = g_malloc0 (word->len + 1);
      scan_word (&scan, word->str, flags);

      for (gsize i = 0; i < word->len; i++)
        {
          gsize origin = g_array_index (origins, gsize, i);

          secret[origin] |= flags[i];
          if (origin > 0 && line[origin - 1] == '\\' && is_in (line[origin], "'\"\\ "))
            secret[origin - 1] |= flags[i];
        }
    }
}

static char *
replace_flagged (const char *text, const guint8 *secret)
{
  GString *result = g_string_new (NULL);

  for (gsize i = 0; text[i] != '\0'; i++)
    if (!secret[i])
      g_string_append_c (result, text[i]);
    else if (i == 0 || !secret[i - 1])
      g_string_append (result, SP_SECRET_MASK);

  return g_string_free (result, FALSE);
}

/**
 * sp_mask_secrets:
 * @command_line: arguments that are quoted for a shell, or merely joined by spaces
 *
 * Replaces what looks like a credential with `***`: the values of options, variables and headers
 * with names such as password, token, secret and key, and the user information in URLs.
 *
 * Without quotes, a value is taken to end at the next space. sp_mask_secret_arguments() has no
 * such doubt.
 *
 * Returns: (transfer full): the masked line
 */
char *
sp_mask_secrets (const char *command_line)
{
  g_autofree guint8 *secret = NULL;

  g_return_val_if_fail (command_line != NULL, NULL);

  secret = g_malloc0 (strlen (command_line) + 1);
  find_in_line (command_line, secret, 0);
  return replace_flagged (command_line, secret);
}

/**
 * sp_mask_secret_arguments:
 * @arguments: (array zero-terminated=1): a program and its arguments
 *
 * Like sp_mask_secrets(), for arguments that are still separate.
 *
 * Returns: (transfer full) (array zero-terminated=1): as many arguments, masked
 */
char **
sp_mask_secret_arguments (const char *const *arguments)
{
  Scan scan = { 1 };
  char **masked;

  g_return_val_if_fail (arguments != NULL, NULL);

  masked = g_new0 (char *, g_strv_length ((char **) arguments) + 1);
  for (guint i = 0; arguments[i] != NULL; i++)
    {
      g_autofree guint8 *secret = g_malloc0 (strlen (arguments[i]) + 1);

      scan_word (&scan, arguments[i], secret);
      masked[i] = replace_flagged (arguments[i], secret);
    }

  return masked;
}
