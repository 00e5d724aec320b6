foreach name : ['harmless', 'fates', 'totals']
  tests += {
    'name': name,
    'suite': 'timer',
    'parallel': name != 'totals',
    'timeout': 300,
  }
endforeach
