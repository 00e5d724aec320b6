libsysprof_sources += files(
  'dwarf/sp-debug-info.c',
  'dwarf/sp-dwarf-file.c',
  'dwarf/sp-frame-info.c',
  'dwarf/sp-function-names.c',
  'dwarf/sp-line-table.c',
  'dwarf/sp-parameters.c',
  'dwarf/sp-scopes.c',
  'dwarf/sp-split-dwarf.c',
  'elf/sp-contents.c',
  'elf/sp-elf-dynamic.c',
  'elf/sp-elf-file.c',
  'elf/sp-elf-image.c',
  'elf/sp-elf-symbols.c',
  'elf/sp-go-module.c',
  'elf/sp-go-table.c',
  'elf/sp-plt.c',
  'elf/sp-section-data.c',
  'sp-binary-store.c',
  'sp-binary.c',
  'sp-debug-search.c',
  'sp-debuginfod.c',
  'sp-demangle.c',
  'sp-name-pool.c',
  'sp-process-image.c',
  'sp-range-index.c',
  'sp-symbol-options.c',
  'sp-symbol-table.c',
)

libsysprof_public_headers += [
  'binary/sp-symbol-options.h',
]

# Inflates debug sections three times as fast as zlib.
libsysprof_private_deps += dependency('libdeflate')
