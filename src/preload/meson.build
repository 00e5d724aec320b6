preload_modules = []

# libunwind has an exception unwinder and a backtrace() of its own. Those of libgcc and libc come
# first, so that a program still gets the usual ones.
libunwind_dep = declare_dependency(
  compile_args: '-DUNW_LOCAL_ONLY',
  link_args: ['-Wl,--push-state,--no-as-needed,-lgcc_s,-lc,--pop-state'],
  dependencies: dependency('libunwind'),
)

modules = {
  'trace': {'sources': [], 'link_args': []},
  'memprof': {
    'sources': ['sp-allocators.c', 'sp-exit.c', 'sp-guards.c', 'sp-loader.c', 'sp-runtimes.c', 'sp-stacks.c'],
    'link_args': ['-Wl,-z,initfirst,-z,nodelete'],
  },
}

foreach name, module : modules
  preload_modules += shared_module('sysprof-sp-' + name,
    'sp-' + name + '.c',
    'sp-exec.c',
    'sp-hook.c',
    'sp-objects.c',
    'sp-patch-aarch64.c',
    'sp-patch-x86-64.c',
    'sp-patch.c',
    'sp-preload.c',
    'sp-unwind.c',
    module['sources'],
    ring_client_sources,
    # Other TLS models may call malloc.
    c_args: ['-ftls-model=initial-exec', '-fexceptions', '-U_FORTIFY_SOURCE'],
    dependencies: [libunwind_dep, threads_dep, cc.find_library('dl', required: false)],
    gnu_symbol_visibility: 'hidden',
    include_directories: include_directories('../libsysprof-capture'),
    install: true,
    install_dir: get_option('libdir') / header_subdir,
    link_args: ['-Wl,-z,now', module['link_args']],
    # They are loaded into programs that have no sanitizer runtime.
    override_options: ['b_sanitize=none', 'optimization=2'],
  )
endforeach
