glib_ordering = static_library('glib-ordering', 'glib-ordering.c',
  build_by_default: false,
  dependencies: gio_dep,
)

foreach name : ['cycles', 'faults']
  tests += {
    'name': name,
    'suite': 'faults',
    'deps': [
      libsysprof_dep,
      declare_dependency(link_whole: get_option('b_sanitize') == 'thread' ? glib_ordering : []),
    ],
    'depends': [sysprof_cli, preload_modules],
  }
endforeach

tests += {
  'name': 'command-is-spared',
  'suite': 'faults',
  'depends': [sysprof_agent, sysprof_cli, peer_marks, preload_modules],
}

# A sanitizer needs more memory than the cap.
if get_option('b_sanitize') == 'none'
  tests += {'name': 'limits', 'suite': 'faults', 'depends': sysprof_cli, 'timeout': 300}
endif
