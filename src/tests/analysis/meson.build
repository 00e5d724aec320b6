foreach name : ['call-tree', 'callgraph', 'commands', 'lanes', 'own-code', 'query', 'spans']
  tests += {'name': name, 'suite': 'analysis', 'deps': test_document_dep}
endforeach

tests += {'name': 'short-name', 'suite': 'analysis'}
