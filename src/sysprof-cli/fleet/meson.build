soup_dep = dependency('libsoup-3.0', required: get_option('http'))

cli_deps += soup_dep.partial_dependency(compile_args: true, includes: true)
cli_sources += files(
  'sp-cli-bookmarks.c',
  'sp-cli-clickhouse.c',
  'sp-cli-credentials.c',
  'sp-cli-pyroscope.c',
  'sp-cli-uploader.c',
  soup_dep.found() ? 'sp-cli-http.c' : 'sp-cli-no-http.c',
)

# For the linters, which otherwise see only the file above.
static_library('no-http', 'sp-cli-no-http.c',
  build_by_default: false,
  dependencies: libsysprof_dep,
  include_directories: '..',
)
