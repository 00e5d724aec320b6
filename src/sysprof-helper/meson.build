helper_dir = get_option('libdir') / header_subdir
helper_root_sources = files('sp-helper-root.c')
helper_filter_sources = files('sp-helper-filter.c')
seccomp_dep = dependency('libseccomp')

# It is linked statically with our libraries, so that root runs no code from a search path.
sysprof_helper = executable('sysprof-helper',
  'main.c',
  'sp-helper-broker.c',
  'sp-helper-caller.c',
  'sp-helper-command.c',
  'sp-helper-sandbox.c',
  'sp-helper-session.c',
  helper_filter_sources,
  helper_root_sources,
  dependencies: [libsysprof_internal_dep, seccomp_dep],
  install: true,
  install_dir: helper_dir,
)

configure_file(
  input: app_id + '.policy.in',
  output: app_id + '.policy',
  configuration: {'APP_ID': app_id, 'HELPER': get_option('prefix') / helper_dir / 'sysprof-helper'},
  install_dir: get_option('datadir') / 'polkit-1/actions',
)
