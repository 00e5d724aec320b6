tests += {'name': 'page-owners', 'suite': 'memory'}
tests += {'name': 'resident', 'suite': 'memory', 'depends': preload_modules, 'parallel': false}
tests += {
  'name': 'memory-verdict',
  'suite': 'memory',
  'sources': files('test-memory-verdict.c', 'curves.c'),
  'depends': preload_modules,
}
tests += {
  'name': 'summary',
  'suite': 'memory',
  'deps': test_document_dep,
  'depends': preload_modules,
  'parallel': false,
}
