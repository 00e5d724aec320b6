unwind_tests = ['made-up-stacks', 'steps-aarch64']

# These read the registers, and the C library, of the machine that they run on.
if host_machine.cpu_family() == 'x86_64'
  unwind_tests += 'steps-x86-64'
  tests += {'name': 'instructions', 'suite': 'unwind'}
endif

foreach name : unwind_tests
  tests += {'name': name, 'suite': 'unwind', 'sources': files('test-' + name + '.c', 'subject.c')}
endforeach

tests += {
  'name': 'roots',
  'suite': 'unwind',
  'parallel': false,
}

tests += {'name': 'cross-compile', 'suite': 'unwind'}

tests += {'name': 'fp-chain', 'suite': 'unwind'}
