tests += {'name': 'diff', 'suite': 'diff', 'deps': test_document_dep}
tests += {'name': 'diff-statistics', 'suite': 'diff'}
tests += {'name': 'diff-runs', 'suite': 'diff'}
