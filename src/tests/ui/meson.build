if get_option('gtk')
  test_view_dep = declare_dependency(
    dependencies: [test_ui_dep, test_document_dep],
    link_with: static_library('sp-test-view', 'sp-test-view.c', dependencies: test_ui_dep),
  )

  foreach name : ['flame-chart', 'flame-graph', 'process-tree', 'profile-view', 'tables', 'timeline']
    tests += {
      'name': name,
      'suite': 'ui',
      'deps': test_view_dep,
      'timeout': 400,
      'wrapper': headless_wrapper,
    }
  endforeach

  foreach name : ['wait-lanes', 'wait-pages']
    tests += {
      'name': name,
      'suite': 'ui',
      'sources': files('test-' + name + '.c', 'sp-test-pool.c', '../waits/scenario.c'),
      'deps': test_view_dep,
      'timeout': 400,
      'wrapper': headless_wrapper,
    }
  endforeach

  tests += {
    'name': 'memory-page',
    'suite': 'ui',
    'sources': files('test-memory-page.c', '../memory/curves.c'),
    'deps': test_view_dep,
    'wrapper': headless_wrapper,
  }

  tests += {
    'name': 'state-index',
    'suite': 'ui',
    'sources': files('test-state-index.c', '../waits/scenario.c'),
    'deps': [libsysprof_ui_internal_dep, test_document_dep],
  }

  tests += {'name': 'ui-format', 'suite': 'ui', 'deps': libsysprof_ui_internal_dep}
endif
