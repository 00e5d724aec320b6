tests += {'name': 'backlog', 'suite': 'record'}
tests += {'name': 'converter', 'suite': 'record'}
tests += {'name': 'destinations', 'suite': 'record', 'depends': [sysprof_agent, sysprof_cli]}
tests += {'name': 'execs', 'suite': 'record'}
tests += {'name': 'life-cycle', 'suite': 'record'}
tests += {'name': 'owners', 'suite': 'record', 'parallel': false}
tests += {'name': 'tracker', 'suite': 'record'}
tests += {'name': 'terminal', 'suite': 'record', 'depends': [sysprof_agent, sysprof_cli]}

foreach name : ['descendants', 'perf-setup', 'record-command', 'stacks', 'targets']
  tests += {
    'name': name,
    'suite': 'record',
    # A recorder that has to wait for a CPU loses samples.
    'parallel': false,
  }
endforeach
