#!/bin/bash
# A user's own collector, under that user's systemd.
# shellcheck disable=SC1091,SC2154
source "${BASH_SOURCE[0]%/*}/package.sh"

store=/home/tester/.local/state/sysprof
in_session=("${as_user[@]}" XDG_RUNTIME_DIR=/run/user/1000)

finish() {
  journalctl --no-pager --lines=20 _UID=1000
  "${in_session[@]}" systemctl --user disable --now sysprof-collect
  rm -rf $store
}

start_collector() {
  trap finish EXIT
  systemctl start user@1000.service
  "${as_user[@]}" sh -c 'mkdir -p ~/.config/sysprof; echo "window = 2" > ~/.config/sysprof/collect.conf'
  "${in_session[@]}" systemctl --user enable --now sysprof-collect
}

has_profile() {
  [ "$("${in_session[@]}" systemctl --user show --value --property=SubState sysprof-collect)" = running ] ||
    fail "The collector has ended"
  compgen -G "$store/*.syscap.zst"
}

check_collects() {
  shares-static 1000000 &
  "${as_user[@]}" shares 1000000 &
  wait_until runs $! shares
  start_collector
  wait_until has_profile
  "${as_user[@]}" sysprof-cli collect report --store $store -o c.syscap
  fold c.syscap
  assert_share '^shares;_start;.*;main;first;sixty;' 95 100 '^shares'
  assert_share '^shares-static;' 0 0
}

# These are Debian's own settings.
test_without_perf_event() {
  set_yama 0
  check_collects
}

test_with_perf_event_and_yama() {
  set_paranoid 2
  check_collects
}
