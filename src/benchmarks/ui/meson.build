if get_option('gtk')
  executable('time-frames', 'time-frames.c', dependencies: test_ui_dep)
  executable('time-live', 'time-live.c', dependencies: test_app_dep)
endif
