vte_dep = dependency('vte-2.91-gtk4', version: '>= 0.70')

sysprof_sources = files(
  'dialogs/sp-debug-info.c',
  'dialogs/sp-dialogs.c',
  'dialogs/sp-help.c',
  'dialogs/sp-list-editor.c',
  'dialogs/sp-preferences.c',
  'dialogs/sp-repeat-sheet.c',
  'dialogs/sp-run-chooser.c',
  'dialogs/sp-saving.c',
  'dialogs/sp-store-sheet.c',
  'history/sp-history-actions.c',
  'history/sp-history-entry.c',
  'history/sp-history-list.c',
  'history/sp-run-history.c',
  'pages/sp-banner.c',
  'pages/sp-command-recall.c',
  'pages/sp-live-view.c',
  'pages/sp-option-rows.c',
  'pages/sp-process-list.c',
  'pages/sp-process-picker.c',
  'pages/sp-progress-card.c',
  'pages/sp-recent-list.c',
  'pages/sp-recording-view.c',
  'pages/sp-sidebar-row.c',
  'pages/sp-start-page.c',
  'runs/sp-choices.c',
  'runs/sp-command-line.c',
  'runs/sp-live-run.c',
  'runs/sp-recipe.c',
  'runs/sp-run.c',
  'runs/sp-terminal.c',
  'sp-application.c',
  'sp-editor.c',
  'sp-settings.c',
  'sp-shortcuts.c',
  'sp-tab-recording.c',
  'sp-tab.c',
  'sp-window-actions.c',
  'sp-window.c',
  '../libsysprof-ui/sp-compat.c',
  '../libsysprof-ui/sp-low-priority.c',
)

sysprof_sources += gnome.compile_resources('sp-resources', 'sysprof.gresource.xml',
  c_name: 'sp_app',
  extra_args: '--manual-register',
  source_dir: ['.', '../../data'],
)

# The app looks for its schema beside itself, and then relative to where it is installed. That copy
# serves where nothing has compiled the shared folder, as in a package that was only unpacked.
sysprof_schemas = custom_target(
  input: schema_file,
  output: 'gschemas.compiled',
  command: [
    find_program('glib-compile-schemas'),
    '--strict',
    '--targetdir=@OUTDIR@',
    meson.project_source_root() / 'data',
  ],
  install: true,
  install_dir: get_option('datadir') / meson.project_name(),
)

sysprof_internal = static_library('sysprof-app', sysprof_sources,
  c_args: ['-DG_LOG_DOMAIN="Sysprof"'],
  c_pch: '../pch/sp-adwaita.h',
  dependencies: [
    libsysprof_ui_dep.partial_dependency(compile_args: true, includes: true, sources: true),
    m_dep,
    vte_dep,
  ],
)

# What main() and the tests use, each with its own build of the libraries.
sysprof_app_dep = declare_dependency(
  dependencies: [m_dep, vte_dep],
  include_directories: '.',
  link_with: sysprof_internal,
  sources: sysprof_schemas,
)

sysprof = executable('sysprof', 'main.c',
  dependencies: [sysprof_app_dep, libsysprof_ui_dep, cli_common_dep],
  install: true,
  install_rpath: program_rpath,
)
