/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "support/sp-test.h"

/* Command lines as typed, with what must be masked between « and ». */
static const char *const lines[] = {
  "app --password=«hunter2» --verbose",
  "app --password «hunter2» input",
  "app -password «hunter2»",
  "app --api-key «abc» --db-pass «abc» --db-pass=«abc» --apiKey=«abc» --key «abc»",
  "app --password «-x9z» --token -v --secret --token «abc»",
  "app --password=«a;b&c=d,e»",
  "env TOKEN=«abc» PGPASSWORD=«abc» MYSQL_PWD=«abc» SECRET_KEY_BASE=«abc» HOME=/root app",
  "env AWS_SECRET_ACCESS_KEY=«/aB+c/d=» API_KEY=«/aB+c/d=» app",
  "java -Dx.secret=«abc» -Djavax.net.ssl.keyStorePassword=«abc» -jar app.jar",
  "docker run --env=DB_PASSWORD=«abc» -e TOKEN=«abc» image",
  "redis-server --requirepass «abc» --masterauth «abc» --port 1",
  "psql postgres://«app:hunter2»@db/shop",
  "psql postgres://«app:p@s/s»@db/shop",
  "psql postgres://«app:pa/ss»@db/shop",
  "app --url=redis://«:abc»@cache:6379/0 --dsn root:«abc»@tcp(db)/shop",
  "git clone https://«ghp_abc»@example.org/a.git",
  "curl https://example.org/?token=«abc»&page=2&sig=«abc»",
  "app jdbc:mysql://db/shop?user=app&password=«abc»&ssl=true",
  "psql 'host=db password=«abc» dbname=shop'",
  "psql 'password=«abc» dbname=shop'",
  "app Server=db;Password=«a;b»;Database=shop",
  "mount -o user=me,password=«abc»,vers=3 //host/share /mnt",
  "curl -H 'Authorization: Bearer «abc»' example.org",
  "curl -H 'X-Api-Key: «abc»' -H 'Accept: text/plain' example.org",
  "wget '--header=Authorization: Basic «abc»' example.org",
  "curl -d '{\"user\":\"me\",\"password\":\"«abc»\",\"n\":1}' example.org",
  "curl -d '{\"password\": \"«abc»\", \"n\": 1}' example.org",
  "mysql -uroot -p«abc» shop",
  "sudo /usr/bin/mysqldump -p«abc» shop",
  "redis-cli -h cache -a «abc» ping",
  "redis-cli config set requirepass «abc»",
  "curl -u «me:abc» -sSu «me:abc» -u«me:abc» --user «me:abc» example.org",
  "sshpass -p «abc» ssh -p 22 host",
  "sh -c 'TOKEN=«abc» ./run --fast'",
  "sh -c 'cd /srv && mysql -p«abc» shop; ls'",
  "bash -lc 'curl -H \"Authorization: Bearer «abc»\" example.org'",
  "ssh host \"sh -c 'app --password «abc» input'\"",

  "app --keyboard us --keep all --tokenizer bpe --max-tokens=100 --bypass cache --passes=3",
  "sort --key=2 --key 2,3n -k2 monkey.c",
  "gcc -o token.o -c token.c secret.c -DUSE_TOKEN=1 -DMONKEY=banana -pthread",
  "app --password-file=/etc/pw --token-ttl 60 --key-size 2048 --key server.pem --sort-key name",
  "psql --no-password shop",
  "mysql -p shop",
  "mkdir -p a -pv b",
  "grep password /etc/pam.d/login token.c:12",
  "env PWD=/home/me/src OLDPWD=/src ffmpeg -pass 2",
  "git clone ssh://git@example.org/a.git git@example.org:a.git http://example.org:80/a@b",
  "docker run debian:12@sha256:abc",
  "gdb -ex 'break Token::parse'",
};

/* Those whose secret has a space, which only quotes or separate arguments can tell. */
static const char *const quoted_lines[] = {
  "app --password '«correct horse»' input",
  "app '--password=«correct horse»' input",
  "env 'TOKEN=«correct horse»' app",
  "app 'Data Source=db; Password=«correct horse»;Database=shop'",
  "sh -c 'app --password \"«correct horse»\" input'",
  "sh -c 'app --password «correct\\ horse» input'",
  "curl -H 'Cookie: «a=b; c=d»' example.org",
};

static char *
replace (const char *pattern, const char *text, const char *replacement)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);

  return g_regex_replace_literal (regex, text, -1, 0, replacement, 0, NULL);
}

static void
assert_masked (const char *line, const char *expected)
{
  g_autofree char *masked = sp_mask_secrets (line);
  g_autofree char *again = sp_mask_secrets (masked);

  g_assert_cmpstr (masked, ==, expected);
  g_assert_cmpstr (again, ==, expected);
}

static void
check_line (const char *marked, gboolean also_joined)
{
  g_autofree char *line = replace ("«|»", marked, "");
  g_autofree char *expected = replace ("«[^»]+»", marked, "***");
  g_auto (GStrv) arguments = NULL, expected_arguments = NULL, masked = NULL;
  g_autofree char *joined = NULL, *expected_joined = NULL;

  assert_masked (line, expected);

  g_assert_true (g_shell_parse_argv (line, NULL, &arguments, NULL));
  g_assert_true (g_shell_parse_argv (expected, NULL, &expected_arguments, NULL));
  masked = sp_mask_secret_arguments ((const char *const *) arguments);
  g_assert_cmpstrv (masked, expected_arguments);

  joined = g_strjoinv (" ", also_joined ? arguments : masked);
  expected_joined = g_strjoinv (" ", expected_arguments);
  assert_masked (joined, expected_joined);
}

static void
test_known_forms (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++)
    check_line (lines[i], TRUE);
  for (gsize i = 0; i < G_N_ELEMENTS (quoted_lines); i++)
    check_line (quoted_lines[i], FALSE);
}

static void
test_stray_quotes (void)
{
  assert_masked ("echo it's --password abc", "echo it's --password ***");
  assert_masked ("app --password=it's x", "app --password=*** x");
  assert_masked ("app \\", "app \\");
  assert_masked ("", "");
}

/* Whatever surrounds it, and whatever bytes it has, the value of --password is gone. */
static void
test_any_value_is_masked (void)
{
  static const char alphabet[] = "ab1 \t'\"\\=:@/;&,-{}?#\xff";
  g_autoptr (GRand) rand = g_rand_new_with_seed (6);

  for (guint i = 0; i < 5000; i++)
    {
      char noise[3][24] = { 0 };
      g_autofree char *option = NULL, *line = NULL;
      g_auto (GStrv) masked = NULL;

      for (guint j = 0; j < G_N_ELEMENTS (noise); j++)
        for (int k = g_rand_int_range (rand, 2, sizeof noise[j]); k-- > 0;)
          noise[j][k] = alphabet[g_rand_int_range (rand, 0, sizeof alphabet - 1)];

      option = g_strconcat ("--password=", noise[1], NULL);
      masked = sp_mask_secret_arguments ((const char *[]){ noise[0], option, noise[2], NULL });
      g_assert_cmpstr (masked[1], ==, "--password=***");

      line = sp_mask_secrets (noise[0]);
      g_assert_true (strchr (line, '*') != NULL || g_str_equal (line, noise[0]));
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/secrets/known-forms", test_known_forms);
  g_test_add_func ("/secrets/stray-quotes", test_stray_quotes);
  g_test_add_func ("/secrets/any-value-is-masked", test_any_value_is_masked);
  return g_test_run ();
}
