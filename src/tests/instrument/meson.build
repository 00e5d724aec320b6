marks = executable('marks', 'marks.c', dependencies: [gio_dep, libsysprof_capture_dep])
peer_marks = executable('peer-marks', 'peer-marks.c',
  dependencies: [dependency('sysprof-capture-4'), threads_dep],
  override_options: ['b_sanitize=none'],
)

foreach name : ['allocators', 'collector', 'memprof', 'system', 'tracing']
  tests += {
    'name': name,
    'suite': 'instrument',
    'depends': [marks, peer_marks, peer_sysprof, preload_modules],
    'parallel': name in ['allocators', 'memprof', 'tracing'],
  }
endforeach
