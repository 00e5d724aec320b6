cli_common_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library('cli-common',
    'sp-cli-escape.c',
    'sp-cli-memory.c',
    'sp-cli-output.c',
    'sp-cli-signals.c',
    'sp-cli-supervisor.c',
    dependencies: libsysprof_dep,
  ),
)
