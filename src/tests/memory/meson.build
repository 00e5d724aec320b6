foreach name : ['resident']
  tests += {'name': name, 'suite': 'memory', 'depends': preload_modules, 'parallel': false}
endforeach
