#!/bin/bash
# Authorization, with the installed policy and the real polkit.
# shellcheck disable=SC1091,SC2154
source "${BASH_SOURCE[0]%/*}/package.sh"

# record_with_rule YES|NO
record_with_rule() {
  cat > /etc/polkit-1/rules.d/10-test.rules <<RULE
polkit.addRule(function (action, subject) {
  if (action.id == "app.sysprof.Profiler.record" && subject.user == "tester")
    return polkit.Result.$1;
});
RULE
  systemctl restart polkit
  dd if=/dev/urandom of=/dev/null bs=1M &
  "${as_user[@]}" shares 1000000 &
  wait_until runs $! shares
  "${as_user[@]}" sysprof-cli record -a -d 2 -o c.syscap
  fold c.syscap
  assert_share '^shares;_start;.*;main;first;sixty;' 95 100 '^shares;'
}

test_granted() {
  record_with_rule YES
  assert_share '^dd;.*;__libc_start_main;.*;vfs_read_\[k\];' 90 100 '^dd;'
  [ "$(stat -c %U c.syscap)" = tester ]
}

test_refused() {
  set_yama 0
  record_with_rule NO
  assert_share '^dd;' 0 0
}
