if debuginfod_dep.found()
  executable('sysprof-download', 'main.c',
    dependencies: debuginfod_dep,
    install: true,
    install_dir: get_option('libdir') / header_subdir,
  )
endif
