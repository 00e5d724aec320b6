project('sysprof-sp', 'c',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 1.0.0',
  default_options: [
    # Precompiled headers hide missing includes, and ccache cannot share what is built with them.
    'b_pch=false',
    'c_std=gnu17',
    'buildtype=debugoptimized',
    'warning_level=2',
    'pkgconfig.relocatable=true',
  ],
)

app_id = 'app.sysprof.Profiler'
api_version = '1'
header_subdir = 'sysprof-sp-' + api_version

cc = meson.get_compiler('c')
gnome = import('gnome')
i18n = import('i18n')
pkgconfig = import('pkgconfig')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wno-format-nonliteral',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
  ),
  language: 'c',
)

# It takes a variable that exists for its cleanup, such as a GMutexLocker, for unused.
if cc.get_id() == 'clang' and cc.version().version_compare('< 15')
  add_project_arguments('-Wno-unused-variable', language: 'c')
endif

# What guides libFuzzer through the libraries. The sanitizer's runtime stands in for it elsewhere.
coverage_args = []
if get_option('fuzzers')
  coverage_args += '-fsanitize-coverage=inline-8bit-counters,pc-table'
endif

gio_dep = declare_dependency(
  dependencies: [dependency('gio-2.0', version: '>= 2.74'), dependency('gio-unix-2.0')],
)
json_dep = dependency('json-glib-1.0', required: get_option('tests'))
m_dep = cc.find_library('m')
threads_dep = dependency('threads')
debuginfod_dep = dependency('libdebuginfod', required: get_option('debuginfod'))
systemd_dep = dependency('libsystemd', required: get_option('journal'))

bpf_option = get_option('bpf').require(host_machine.cpu_family() in ['x86_64', 'aarch64'])
clang = find_program('clang', native: true, required: bpf_option)
bpf_dep = dependency('libbpf', version: '>= 1.0', required: bpf_option.require(clang.found()))

gir_scanner = find_program('g-ir-scanner', required: get_option('introspection'))
build_gir = gir_scanner.found() and dependency('gobject-introspection-1.0',
  required: get_option('introspection'),
).found()

# Programs find the libraries relative to themselves, so a prefix can be anywhere, and can move.
program_rpath = '$ORIGIN'
foreach part : get_option('bindir').split('/')
  program_rpath = program_rpath / '..'
endforeach
program_rpath = program_rpath / get_option('libdir')

exports_file = files('src/exports.map')
exports_args = '-Wl,--version-script=' + meson.project_source_root() / 'src/exports.map'

config = configuration_data()
config.set_quoted('APP_ID', app_id)
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
config.set_quoted('PACKAGE_VERSION', meson.project_version())
config.set10('HAVE_BPF', bpf_dep.found())
config.set10('HAVE_DEBUGINFOD', debuginfod_dep.found())
config.set10('HAVE_JOURNAL', systemd_dep.found())
config.set_quoted('PRELOAD_SUBDIR', header_subdir)
configure_file(output: 'config.h', configuration: config)

# Apart, so that another prefix compiles only two files anew.
paths = configuration_data()
paths.set_quoted('LOCALEDIR', get_option('prefix') / get_option('localedir'))
configure_file(output: 'config-paths.h', configuration: paths)
config_inc = include_directories('.')

subdir('src/libsysprof-capture')
subdir('src/preload')
subdir('src/output-common')
subdir('src/libsysprof')
subdir('src/sysprof-helper')
subdir('src/sysprof-tracer')
subdir('src/sysprof-download')
subdir('src/cli-common')
subdir('src/sysprof-cli')
subdir('src/sysprof-agent')
subdir('data/systemd')
subdir('data/shell')

if get_option('gtk')
  subdir('src/libsysprof-ui')
  subdir('data')
  subdir('src/sysprof')
  subdir('po')
endif

subdir('docs')

if get_option('tests')
  subdir('src/tests')
  subdir('src/benchmarks')
endif
