# A project of its own, which builds against the installed libraries.
project('sysprof-sp-examples', 'c', default_options: ['warning_level=1'])

executable('visitors', 'visitors.c')
executable('marks', 'marks.c', dependencies: dependency('sysprof-sp-capture-1'))
executable('load-source', 'load-source.c', dependencies: dependency('sysprof-sp-1'))

ui = dependency('sysprof-sp-ui-1', required: false)
if ui.found()
  executable('ide', 'ide.c', dependencies: ui)
endif
