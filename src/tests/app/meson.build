if get_option('gtk')
  test_app_env = {
    # The app finds its schema beside the program, so the tests say where it is.
    'GSETTINGS_SCHEMA_DIR': meson.project_build_root() / 'src/sysprof',
    # GTK 4.8's file chooser and list of recent files leak, in allocations that no suppression can
    # tell from ours. The tests check that our objects are finalized instead.
    'ASAN_OPTIONS': 'detect_leaks=0:abort_on_error=1',
  }

  test_app_dep = declare_dependency(
    dependencies: [test_ui_dep, sysprof_app_dep],
    link_with: static_library('sp-test-app', 'sp-test-app.c',
      dependencies: [test_ui_dep, sysprof_app_dep],
    ),
  )

  foreach name : ['access', 'files', 'history', 'pages', 'parts', 'record', 'remedies', 'waits']
    tests += {
      'name': 'app-' + name,
      'suite': 'app',
      'deps': test_app_dep,
      'depends': [sysprof, sysprof_schemas, sysprof_cli, peer_sysprof, preload_modules],
      'env': test_app_env,
      'timeout': 400,
      'wrapper': headless_wrapper,
    }
  endforeach

  tests += {
    'name': 'app-authorize',
    'suite': 'app',
    'deps': test_app_dep,
    'depends': [sysprof_schemas, sysprof_helper],
    'env': test_app_env + {
      'SP_TEST_POLICY': meson.project_build_root() / 'src/sysprof-helper' / app_id + '.policy',
    },
    'wrapper': find_program('../helper/with-polkit'),
  }

  tests += {
    'name': 'app-desktop',
    'suite': 'app',
    'depends': [sysprof, sysprof_schemas, sysprof_cli, desktop_file, metainfo_file],
    'wrapper': headless_wrapper,
  }

  executable('screenshots', 'screenshots.c', dependencies: test_app_dep)
endif
