tests += {'name': 'base', 'suite': 'base'}
tests += {'name': 'secrets', 'suite': 'base'}
tests += {'name': 'output', 'suite': 'base'}

# Python cannot load a library that was built with a sanitizer.
if build_gir and get_option('b_sanitize') == 'none'
  tests += {'name': 'enum-types', 'suite': 'base', 'deps': libsysprof_dep, 'depends': libsysprof_gir}
endif
