foreach name : ['capture-blocks', 'capture-loader', 'capture-scale', 'document-builder',
                'pages', 'quality']
  tests += {'name': name, 'suite': 'document', 'deps': test_document_dep, 'depends': peer_sysprof}
endforeach

tests += {'name': 'gnome-releases', 'suite': 'document'}
tests += {'name': 'thread-names', 'suite': 'document'}
