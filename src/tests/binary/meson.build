test_binary_dep = declare_dependency(
  dependencies: libsysprof_internal_dep,
  include_directories: include_directories('.'),
  link_with: static_library('test-binary-support', 'sp-test-binary.c',
    dependencies: [test_support_dep, libsysprof_internal_dep],
  ),
)

binary_tests = ['elf-symbols', 'dwarf', 'debug-files', 'binary-store']
if debuginfod_dep.found()
  binary_tests += 'debuginfod'
endif

foreach name : binary_tests
  tests += {'name': name, 'suite': 'binary', 'deps': test_binary_dep, 'depends': sysprof_cli}
endforeach

tests += {'name': 'demangle-stack', 'suite': 'binary', 'depends': sysprof_cli}
