test_support_lib = static_library('sp-test-support', 'sp-test.c', 'sp-test-recording.c',
  c_args: [
    '-DSP_TEST_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    '-DSP_TEST_BUILD_ROOT="@0@"'.format(meson.project_build_root()),
  ],
  dependencies: [gio_dep, json_dep, m_dep],
  include_directories: '..',
)

test_support_dep = declare_dependency(
  dependencies: [gio_dep, json_dep, m_dep],
  include_directories: include_directories('..'),
  link_with: test_support_lib,
)

# For tests that use sp_test_document_new().
test_document_dep = declare_dependency(
  dependencies: libsysprof_internal_dep,
  link_with: static_library('sp-test-document', 'sp-test-document.c',
    dependencies: [libsysprof_internal_dep, test_support_dep],
  ),
)

# For tests that drive a window: 'deps': test_ui_dep, 'wrapper': headless_wrapper.
if get_option('gtk')
  headless_wrapper = find_program('headless')
  test_ui_dep = declare_dependency(
    dependencies: [libsysprof_ui_internal_dep, test_support_dep],
    link_with: static_library('sp-test-ui', 'sp-test-ui.c',
      dependencies: [libsysprof_ui_internal_dep, test_support_dep, dependency('gtk4-x11'), vte_dep],
    ),
  )
endif
