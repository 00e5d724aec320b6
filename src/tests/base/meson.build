tests += {'name': 'base', 'suite': 'base'}
tests += {'name': 'secrets', 'suite': 'base'}
