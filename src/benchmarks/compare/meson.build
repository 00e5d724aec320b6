executable('stages', 'stages.c', dependencies: [dependency('zlib'), dependency('libzstd')])
