executable('replay', 'replay.c', dependencies: libsysprof_internal_dep)
