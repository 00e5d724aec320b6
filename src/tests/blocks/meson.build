tests += {'name': 'blocks', 'suite': 'blocks'}
