# What libsysprof and sysprof-cli both need to write their output, and is not part of the API.
output_common_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library('output-common',
    'sp-gzip-stream.c',
    'sp-json.c',
    dependencies: gio_dep,
    gnu_symbol_visibility: 'hidden',
  ),
)
