#!/bin/bash
# The privileged helper and its seccomp filter on this kernel and architecture. A stand-in for
# pkexec grants every request.
# shellcheck disable=SC2154

# record ARGUMENT...: as the ordinary user, with authorization at hand. The rate is low, because an
# emulated CPU misses the samples that fall due while the host runs something else.
record() {
  install -D -m 4755 "$(command -v grant)" /opt/grant/pkexec
  "${as_user[@]}" PATH="/opt/grant:$PATH" sysprof-cli record -F 50 -o c.syscap "$@"
  fold c.syscap
}

# The kernel gives new cgroups the perf_event controller only once any controller was enabled for
# them, as systemd does at boot.
enable_cgroups() {
  echo +pids > /sys/fs/cgroup/cgroup.subtree_control
}

test_command() {
  enable_cgroups
  record --authorize --off-cpu -- \
    sh -c 'shares 1000; dd if=/dev/urandom of=/dev/null bs=1M count=40; cat /proc/self/cgroup > in'
  assert_share '^shares;_start;.*;main;' 60 100 '^shares;'
  assert_share '^dd;.*;vfs_read_\[k\];' 50 100 '^dd;'
  assert_contains in /sysprof-sp-
  [ -z "$(find /sys/fs/cgroup -name 'sysprof-sp-*')" ]
}

test_command_that_leaves_its_cgroup() {
  enable_cgroups
  mkdir /sys/fs/cgroup/given{,/home,/away}
  chown -R tester /sys/fs/cgroup/given
  echo $$ > /sys/fs/cgroup/given/home/cgroup.procs
  record --authorize -- sh -c 'cat /proc/self/cgroup > in
    echo 0 > /sys/fs/cgroup/given/away/cgroup.procs && shares 2000'
  assert_contains in /given/home/sysprof-sp-
  assert_share '^shares;_start;.*;main;' 60 100
}

# Neither perf_event nor ptrace is allowed, so the user is asked without a flag.
test_own_process_with_yama() {
  "${as_user[@]}" shares 1000000 &
  wait_until runs $! shares
  record -p $! -d 2
  assert_share '^shares;_start;([^;]*;){1,2}main;first;sixty;' 60 100
}
