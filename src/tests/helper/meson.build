tests += {
  'name': 'helper',
  'suite': 'helper',
  'depends': sysprof_helper,
  'env': {'SP_TEST_POLICY': meson.project_build_root() / 'src/sysprof-helper' / app_id + '.policy'},
  'parallel': false,
  'wrapper': find_program('with-polkit'),
}

tests += {
  'name': 'helper-root',
  'suite': 'helper',
  'sources': [files('test-helper-root.c'), helper_root_sources],
  'c_args': '-I' + meson.project_source_root() / 'src/sysprof-helper',
}

tests += {
  'name': 'helper-filter',
  'suite': 'helper',
  'sources': [files('test-helper-filter.c'), helper_filter_sources],
  'deps': [libsysprof_internal_dep, seccomp_dep],
  'c_args': '-I' + meson.project_source_root() / 'src/sysprof-helper',
}
