foreach name : ['depths', 'languages']
  tests += {
    'name': name,
    'suite': 'runtimes',
    # A recorder that has to wait for a CPU comes too late for a process's first and last samples.
    'parallel': false,
  }
endforeach

tests += {'name': 'allocations', 'suite': 'runtimes', 'depends': [preload_modules]}
