subdir('support')

# A folder adds its tests to this list. Each is a dictionary:
#   'name'      built from test-<name>.c in the folder, unless 'sources' is given
#   'suite'     the folder
#   'sources', 'deps', 'depends', 'c_args', 'env' (a dictionary), 'timeout', 'parallel'   optional
#   'wrapper'   optional: a program that runs the test, as 'wrapper TEST'
tests = []

subdir('base')
subdir('blocks')
subdir('capture')
subdir('binary')
subdir('process')
subdir('unwind')
subdir('symbols')
subdir('record')
subdir('instrument')
subdir('leaks')
subdir('document')
subdir('analysis')
subdir('diff')
subdir('annotate')
subdir('formats')
subdir('perf-data')
subdir('syscap')
subdir('cli')
subdir('ui')
subdir('app')
subdir('waits')
subdir('memory')
subdir('suspend')
subdir('timer')
subdir('runtimes')
subdir('helper')
subdir('collect')
subdir('fleet')
subdir('agent')
subdir('manual')
subdir('install')
subdir('releases')
subdir('properties')
subdir('faults')
subdir('fuzz')

# The tests of these suites that run alone compare times and shares with the truth.
measuring_suites = ['record', 'runtimes', 'suspend', 'symbols', 'timer', 'waits']

# `scripts/test` leaves these to `--all` and to CI.
long_tests = [
  'causes', 'cycles', 'fleet', 'harmless', 'install', 'languages', 'limits', 'manual', 'releases',
  'totals',
]

foreach t : tests
  suites = [t['suite']]
  if t['suite'] in measuring_suites and not t.get('parallel', true)
    suites += 'measuring'
  endif
  if t['name'] in long_tests
    suites += 'long'
  endif

  # A test that runs alone waits for all before it, so those come last, and the long others first.
  priority = t.get('parallel', true) ? 1 + (t['name'] in long_tests).to_int() : 0
  exe = executable('test-' + t['name'],
    t.get('sources', t['suite'] / 'test-' + t['name'] + '.c'),
    c_args: t.get('c_args', []),
    dependencies: [test_support_dep, t.get('deps', libsysprof_internal_dep)],
  )
  test(t['name'], t.get('wrapper', exe),
    args: 'wrapper' in t ? [exe] : [],
    depends: t.get('depends', []),
    env: {'G_DEBUG': 'fatal-warnings', 'DEBUGINFOD_URLS': ''} + t.get('env', {}),
    is_parallel: t.get('parallel', true),
    priority: priority,
    protocol: 'tap',
    suite: suites,
    timeout: t.get('timeout', 180),
  )
endforeach
