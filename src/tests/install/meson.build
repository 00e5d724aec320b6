# These build the project anew, so a sanitizer would see nothing of them.
if get_option('gtk') and get_option('b_sanitize') == 'none'
  tests += {
    'name': 'install',
    'suite': 'install',
    'env': {
      'CCACHE_DEPEND': '1',
      'CCACHE_DIR': meson.project_source_root() / 'build-tools/ccache',
      'CCACHE_IGNOREOPTIONS': '-Werror',
      'CCACHE_NOHASHDIR': '1',
      'CCACHE_SLOPPINESS': 'locale',
    },
    'parallel': false,
    'timeout': 900,
    'wrapper': headless_wrapper,
  }
endif

tests += {'name': 'setup', 'suite': 'install'}
