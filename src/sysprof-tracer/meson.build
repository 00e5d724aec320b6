tracer_cpu = {'x86_64': 'sp-cpu-x86-64.c', 'aarch64': 'sp-cpu-aarch64.c'}

# On other machines the timer sampler says that it is not available.
if host_machine.cpu_family() in tracer_cpu
  sysprof_tracer = executable('sysprof-tracer',
    'main.c',
    'sp-admission.c',
    'sp-attach.c',
    'sp-calls.c',
    'sp-errand.c',
    'sp-hold.c',
    'sp-inject.c',
    'sp-load.c',
    'sp-memory.c',
    'sp-outbox.c',
    'sp-program.c',
    'sp-repair.c',
    'sp-sampling.c',
    'sp-signals.c',
    'sp-stops.c',
    'sp-timers.c',
    'sp-tracees.c',
    tracer_cpu[host_machine.cpu_family()],
    dependencies: libsysprof_internal_dep,
    install: true,
    install_dir: get_option('libdir') / header_subdir,
  )
endif
