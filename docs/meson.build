install_man('man/sysprof-cli.1', 'man/sysprof-agent.1')
if get_option('gtk')
  install_man('man/sysprof.1')

  # The app's Help opens this. The script knows when the pages have changed.
  manual = custom_target(
    output: 'manual',
    command: [find_program('../scripts/manual'), meson.current_source_dir(), '@OUTPUT@'],
    build_always_stale: true,
    install: true,
    install_dir: get_option('datadir') / 'doc' / meson.project_name(),
  )
endif

if get_option('reference')
  assert(build_gir, 'The reference is made from the introspection data')

  references = {'Sp': libsysprof_gir[0]}
  if get_option('gtk')
    references += {'SpUi': libsysprof_ui_gir[0]}
  endif

  foreach namespace, gir : references
    custom_target(
      input: [gir, 'reference.toml'],
      output: namespace + '-1.0',
      command: [
        find_program('gi-docgen'),
        'generate',
        '--quiet',
        '--no-namespace-dir',
        '--add-include-path=' + meson.project_build_root() / 'src/libsysprof',
        '--config=@INPUT1@',
        '--output-dir=@OUTPUT@',
        get_option('werror') ? '--fatal-warnings' : [],
        '@INPUT0@',
      ],
      install: true,
      install_dir: get_option('datadir') / 'doc' / meson.project_name(),
    )
  endforeach
endif
