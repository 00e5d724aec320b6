foreach name : ['allocation-table', 'attaching', 'unreachable']
  tests += {'name': name, 'suite': 'leaks', 'depends': preload_modules}
endforeach
