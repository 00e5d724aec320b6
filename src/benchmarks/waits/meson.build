executable('many-waits', 'many-waits.c', dependencies: libsysprof_internal_dep)
executable('ping-pong', 'ping-pong.c')
