/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The vocabulary of credentials. A name is judged by its parts: "--db-pass", "DB_PASS" and "dbPass"
 * all have the parts "db" and "pass".
 */

#include "base/sp-secret-names-private.h"

#include <string.h>

/* These also count at the end of a part, as in PGPASSWORD and --requirepass. */
#define CERTAIN_ENDINGS "password passwd passphrase secret token apikey credential credentials"
#define LIKELY_ENDINGS "pass key auth pwd"

#define CERTAIN_PARTS "authorization bearer cookie creds jwt passcode passin passout psk pw secrets"
#define URL_PARTS "code sig signature"

#define LOOK_ALIKES                                                                           \
  "askpass bandpass bypass compass highpass lowpass multipass onepass overpass renderpass "   \
  "subpass surpass twopass donkey hockey hotkey jockey monkey pubkey sortkey turkey whiskey " \
  "noauth oldpwd"

/* These make a following word of LIKELY_ENDINGS harmless, as in --sort-key. */
#define HARMLESS_QUALIFIERS \
  "cache first foreign group hot join multi one partition public second single sort two"

/* As the last part of a name, these mean that the value only describes a credential, as in
 * --password-file.
 */
#define HARMLESS_SUBJECTS                                                                         \
  "age algorithm bucket budget cache cmd command count dir directory enabled endpoint env "       \
  "expiry fd file filename format helper id jar len length lifetime limit method mode name path " \
  "policy prompt provider rate size source stdin store timeout ttl type uri url user username"

/* As the first part, these make an option a flag, as in --no-password. */
#define FLAG_VERBS "allow ask disable enable hide keep no print prompt show skip use with without"

#define SWITCH_VALUES "0 1 false no none off on true yes"
#define KEY_FILE_ENDINGS ".asc .crt .der .gpg .jks .json .key .p12 .pem .pfx .pub .txt"

static gboolean
matches_any (const char *text, gsize length, const char *words, gboolean as_ending)
{
  while (*words != '\0')
    {
      gsize n = strcspn (words, " ");

      if ((as_ending ? n <= length : n == length) &&
          g_ascii_strncasecmp (text + length - n, words, n) == 0)
        return TRUE;

      words += n + (words[n] == ' ');
    }

  return FALSE;
}

gboolean
sp_word_is_one_of (const char *word, gsize length, const char *words)
{
  return matches_any (word, length, words, FALSE);
}

typedef struct
{
  const char *text;
  gsize length;
} Part;

/* Steps @part on to the next run of letters before @end. A capital after a small letter begins one.
 */
static gboolean
next_part (Part *part, const char *end)
{
  const char *start = part->text + part->length, *at;

  while (start < end && !g_ascii_isalpha (*start))
    start++;
  if (start == end)
    return FALSE;

  at = start + 1;
  while (at < end && g_ascii_isalpha (*at) && !(g_ascii_isupper (*at) && g_ascii_islower (at[-1])))
    at++;

  *part = (Part){ start, at - start };
  return TRUE;
}

static gboolean
part_is (Part part, const char *words)
{
  return matches_any (part.text, part.length, words, FALSE);
}

static SpSecrecy
judge_part (Part part, Part previous)
{
  if (matches_any (part.text, part.length, CERTAIN_ENDINGS, TRUE) || part_is (part, CERTAIN_PARTS))
    return SP_SECRECY_CERTAIN;

  if (matches_any (part.text, part.length, LIKELY_ENDINGS, TRUE) &&
      !matches_any (part.text, part.length, LOOK_ALIKES, TRUE) &&
      !part_is (previous, HARMLESS_QUALIFIERS))
    return SP_SECRECY_LIKELY;

  return SP_SECRECY_NONE;
}

SpSecrecy
sp_name_get_secrecy (const char *name, gsize length, SpNameUse use)
{
  Part part = { name, 0 }, previous = part;
  SpSecrecy last = SP_SECRECY_NONE;
  gboolean has_certain = FALSE;

  for (; next_part (&part, name + length); previous = part)
    {
      if (use == SP_NAME_AS_OPTION && previous.length == 0 && part_is (part, FLAG_VERBS))
        return SP_SECRECY_NONE;

      last = judge_part (part, previous);
      has_certain |= last == SP_SECRECY_CERTAIN;
    }

  if (use == SP_NAME_IN_URL && part_is (part, URL_PARTS))
    return SP_SECRECY_LIKELY;

  /* A label counts only by its last part, since in "token.c:12" the text before the colon is a file
   * name.
   */
  if (has_certain && use != SP_NAME_AS_LABEL && !part_is (part, HARMLESS_SUBJECTS))
    return SP_SECRECY_CERTAIN;

  return last;
}

/* Whether @value is a short number or column range, as in `sort --key=2,3n` and `ffmpeg -pass 2`.
 */
static gboolean
is_column (const char *value, gsize length)
{
  gsize n_digits = 0;

  if (length > 12 || !g_ascii_isdigit (value[0]))
    return FALSE;

  for (gsize i = 0; i < length; i++)
    {
      n_digits = g_ascii_isdigit (value[i]) ? n_digits + 1 : 0;
      if (n_digits > 2 || strchr ("0123456789.,bdfghiMnRrV", value[i]) == NULL)
        return FALSE;
    }

  return TRUE;
}

/* Whether @value is the path of a key file. A key in base64 may begin with a slash too, but not
 * with one of these directories.
 */
static gboolean
is_path (const char *value, gsize length)
{
  const char *slash = value[0] == '/' ? memchr (value + 1, '/', length - 1) : NULL;

  return matches_any (value, length, KEY_FILE_ENDINGS, TRUE) ||
         matches_any (value, slash != NULL ? (gsize) (slash - value) : length,
                      "/ /dev /etc /home /mnt /opt /root /run /srv /tmp /usr /var", FALSE);
}

gboolean
sp_value_is_secret (const char *value, gsize length, SpSecrecy secrecy)
{
  if (secrecy == SP_SECRECY_NONE || length == 0 || sp_word_is_one_of (value, length, SWITCH_VALUES))
    return FALSE;

  return secrecy == SP_SECRECY_CERTAIN || !(is_column (value, length) || is_path (value, length));
}
