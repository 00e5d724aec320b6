libsysprof_sources = []
# Relative to this folder, as they are included and installed.
libsysprof_public_headers = []
libsysprof_private_deps = [
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('libzstd'),
  cc.find_library('iberty', has_headers: ['libiberty/demangle.h']),
  bpf_dep,
  m_dep,
  output_common_dep,
  systemd_dep,
  threads_dep,
]

# Each folder uses only the folders above it.
subdir('base')
subdir('blocks')
subdir('tally')
subdir('binary')
subdir('process')
subdir('unwind')
subdir('perf-event')
subdir('runtimes')
subdir('symbols')
subdir('record')
subdir('sources')
subdir('document')
subdir('analysis')
subdir('analysis/diff')
subdir('analysis/annotate')
subdir('formats')
subdir('formats/perf')
subdir('formats/syscap')
subdir('collect')

# A GType for each enum and each set of flags in the public headers.
libsysprof_enums = gnome.mkenums('sp-enum-types',
  sources: [libsysprof_capture_headers, files(libsysprof_public_headers)],
  c_template: 'sp-enum-types.c.in',
  h_template: 'sp-enum-types.h.in',
  install_dir: get_option('includedir') / header_subdir,
  install_header: true,
)
libsysprof_enums_h = libsysprof_enums[1]
libsysprof_sources += libsysprof_enums

umbrella_includes = []
foreach header : libsysprof_public_headers + ['sp-enum-types.h']
  umbrella_includes += '#include "@0@"'.format(header)
endforeach
libsysprof_umbrella = configure_file(
  input: 'sysprof.h.in',
  output: 'sysprof.h',
  configuration: {'INCLUDES': '\n'.join(umbrella_includes)},
)
install_headers(libsysprof_umbrella, subdir: header_subdir)
install_headers(libsysprof_public_headers, subdir: header_subdir, preserve_path: true)

libsysprof_inc = include_directories('.')

libsysprof_internal = static_library('sysprof-sp-internal', libsysprof_sources, pprof_messages,
  c_args: ['-DG_LOG_DOMAIN="Sp"', coverage_args],
  c_pch: '../pch/sp-gio.h',
  dependencies: [gio_dep, libsysprof_capture_dep, libsysprof_private_deps],
  gnu_symbol_visibility: 'hidden',
  include_directories: [config_inc, libsysprof_inc],
)

libsysprof = shared_library('sysprof-sp-' + api_version,
  dependencies: [gio_dep, libsysprof_capture_whole_dep, libsysprof_private_deps],
  install: true,
  link_args: exports_args,
  link_depends: exports_file,
  link_whole: libsysprof_internal,
  version: '0.0.0',
)

pkgconfig.generate(
  name: 'sysprof-sp-' + api_version,
  description: 'Records, reads and analyses profiles',
  libraries: ['-L${libdir}', '-lsysprof-sp-' + api_version],
  requires: 'gio-2.0 >= 2.74',
  subdirs: header_subdir,
)

if build_gir
  libsysprof_gir = gnome.generate_gir(libsysprof,
    sources: [libsysprof_capture_headers, libsysprof_public_headers, libsysprof_sources],
    namespace: 'Sp',
    nsversion: '1.0',
    export_packages: 'sysprof-sp-' + api_version,
    header: 'sysprof.h',
    includes: 'Gio-2.0',
    include_directories: [libsysprof_inc, include_directories('../libsysprof-capture')],
    extra_args: '--quiet',
    fatal_warnings: get_option('werror'),
    install: true,
  )
endif

# What the programs use: the public API.
libsysprof_dep = declare_dependency(
  dependencies: [gio_dep, libsysprof_capture_dep.partial_dependency(includes: true)],
  include_directories: [config_inc, libsysprof_inc],
  link_with: libsysprof,
  sources: libsysprof_enums_h,
)

# What tests and benchmarks use: private functions too.
libsysprof_internal_dep = declare_dependency(
  dependencies: [gio_dep, libsysprof_capture_dep, libsysprof_private_deps],
  include_directories: [config_inc, libsysprof_inc],
  link_with: libsysprof_internal,
  sources: libsysprof_enums_h,
)
