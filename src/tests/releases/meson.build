# The oldest release whose files and programs must keep working. It is built from the project's
# history, which a tarball or a shallow clone lacks.
release = '6617245'
git = find_program('git', required: false)
has_release = git.found() and run_command(git,
  '-c', 'safe.directory=' + meson.project_source_root(), '-C', meson.project_source_root(),
  'cat-file', '-e', release + '^{commit}',
  check: false,
).returncode() == 0

# The test compiles this with the release. The target tells clang-tidy how to read it.
executable('mark-flood', 'mark-flood.c',
  build_by_default: false,
  dependencies: libsysprof_capture_dep,
)

# Programs of the release cannot load libraries that were built with a sanitizer.
if not has_release
  warning('The history lacks release ' + release + ', so compatibility with it is not tested.')
  # Likewise only for clang-tidy.
  executable('test-releases', 'test-releases.c',
    build_by_default: false,
    dependencies: [test_support_dep, libsysprof_dep],
  )
elif get_option('gtk') and build_gir and get_option('b_sanitize') == 'none'
  tests += {
    'name': 'releases',
    'suite': 'releases',
    'deps': libsysprof_dep,
    'depends': [sysprof_cli, libsysprof_gir, libsysprof_ui_gir],
    'env': {'RELEASE': release},
    'parallel': false,
    'timeout': 900,
    'wrapper': headless_wrapper,
  }
endif
