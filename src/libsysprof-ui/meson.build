gtk_deps = [dependency('gtk4', version: '>= 4.8'), dependency('libadwaita-1', version: '>= 1.2')]

libsysprof_ui_deps = [gtk_deps, m_dep]

libsysprof_ui_sources = files(
  'sp-compat.c',
  'sp-low-priority.c',
  'sp-pages.c',
  'sp-profile-actions.c',
  'sp-profile-view.c',
  'core/sp-canvas.c',
  'core/sp-card.c',
  'core/sp-diff-text.c',
  'core/sp-draw.c',
  'core/sp-format.c',
  'core/sp-function-menu.c',
  'core/sp-input.c',
  'core/sp-matches.c',
  'core/sp-page.c',
  'core/sp-palette.c',
  'core/sp-popup-layer.c',
  'core/sp-view-state.c',
  'core/sp-waiting.c',
  'core/sp-worker.c',
  'table/sp-table-body.c',
  'table/sp-table-heading.c',
  'table/sp-table-row.c',
  'table/sp-table.c',
  'bars/sp-chips.c',
  'bars/sp-filter-bar.c',
  'bars/sp-page-switcher.c',
  'bars/sp-status-bar.c',
  'timeline/sp-lane-data.c',
  'timeline/sp-lane-list.c',
  'timeline/sp-lane.c',
  'timeline/sp-lane-menu.c',
  'timeline/sp-plot.c',
  'timeline/sp-state-index.c',
  'timeline/sp-state-legend.c',
  'timeline/sp-time-axis.c',
  'timeline/sp-timeline-draw.c',
  'timeline/sp-timeline-input.c',
  'timeline/sp-timeline-waits.c',
  'timeline/sp-timeline.c',
  'timeline/sp-track-card.c',
  'timeline/sp-track-states.c',
  'timeline/sp-track.c',
  'graphs/sp-box-painter.c',
  'graphs/sp-call-tree-page.c',
  'graphs/sp-chart-canvas.c',
  'graphs/sp-chart-layout.c',
  'graphs/sp-chart-page.c',
  'graphs/sp-flame-canvas.c',
  'graphs/sp-flame-graph.c',
  'graphs/sp-flame-layout.c',
  'graphs/sp-flame-page.c',
  'graphs/sp-flame-painter.c',
  'graphs/sp-functions-page.c',
  'graphs/sp-neighbours.c',
  'graphs/sp-outline.c',
  'graphs/sp-tree-paths.c',
)

libsysprof_ui_sources += gnome.compile_resources('sp-ui-resources', 'sp-ui.gresource.xml',
  c_name: 'sp_ui',
  extra_args: ['--manual-register', '--internal'],
)

subdir('details')

install_headers('sysprof-ui.h', 'sp-profile-view.h', subdir: header_subdir)

libsysprof_ui_inc = include_directories('.')

libsysprof_ui_internal = static_library('sysprof-sp-ui-internal', libsysprof_ui_sources,
  c_args: ['-DG_LOG_DOMAIN="SpUi"'],
  c_pch: '../pch/sp-adwaita.h',
  dependencies: [
    libsysprof_dep.partial_dependency(compile_args: true, includes: true, sources: true),
    libsysprof_ui_deps,
  ],
  gnu_symbol_visibility: 'hidden',
  include_directories: libsysprof_ui_inc,
)

libsysprof_ui = shared_library('sysprof-sp-ui-' + api_version,
  dependencies: [libsysprof_dep, libsysprof_ui_deps],
  install: true,
  install_rpath: '$ORIGIN',
  link_args: exports_args,
  link_depends: exports_file,
  link_whole: libsysprof_ui_internal,
  version: '0.0.0',
)

pkgconfig.generate(
  name: 'sysprof-sp-ui-' + api_version,
  description: 'A GTK widget that shows a profile',
  libraries: ['-L${libdir}', '-lsysprof-sp-ui-' + api_version],
  requires: ['sysprof-sp-' + api_version, 'libadwaita-1 >= 1.2'],
  subdirs: header_subdir,
)

if build_gir
  libsysprof_ui_gir = gnome.generate_gir(libsysprof_ui,
    sources: ['sp-profile-view.h', 'sp-profile-view.c'],
    namespace: 'SpUi',
    nsversion: '1.0',
    identifier_prefix: 'Sp',
    symbol_prefix: 'sp',
    export_packages: 'sysprof-sp-ui-' + api_version,
    header: 'sysprof-ui.h',
    includes: [libsysprof_gir[0], 'Adw-1'],
    dependencies: libsysprof_dep,
    extra_args: '--quiet',
    fatal_warnings: get_option('werror'),
    install: true,
  )
endif

# What the app uses: the public API.
libsysprof_ui_dep = declare_dependency(
  dependencies: [libsysprof_dep, gtk_deps],
  include_directories: libsysprof_ui_inc,
  link_with: libsysprof_ui,
)

# What tests and benchmarks use: the private functions of both libraries too.
libsysprof_ui_internal_dep = declare_dependency(
  dependencies: [libsysprof_internal_dep, libsysprof_ui_deps],
  include_directories: libsysprof_ui_inc,
  link_with: libsysprof_ui_internal,
)
