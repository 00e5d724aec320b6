libsysprof_private_deps += dependency('libprotobuf-c')

libsysprof_sources += files(
  'flame/sp-diff-svg.c',
  'flame/sp-flame.c',
  'flame/sp-svg-writer.c',
  'folded/sp-folded-reader.c',
  'folded/sp-folded-syntax.c',
  'folded/sp-folded-writer.c',
  'io/sp-input.c',
  'io/sp-lines.c',
  'io/sp-printer.c',
  'pprof/sp-pprof-file.c',
  'pprof/sp-pprof-locations.c',
  'pprof/sp-pprof-measures.c',
  'pprof/sp-pprof-reader.c',
  'pprof/sp-pprof-writer.c',
  'sp-export.c',
  'sp-import.c',
  'sp-name-tree.c',
  'sp-output-file.c',
  'store/sp-splicer.c',
  'store/sp-stack-rows.c',
  'store/sp-store.c',
  'trace/sp-chrome-annotations.c',
  'trace/sp-chrome-samples.c',
  'trace/sp-chrome-slices.c',
  'trace/sp-chrome-writer.c',
  'trace/sp-slicer.c',
  'trace/sp-speedscope-writer.c',
  'trace/sp-tracks.c',
)

libsysprof_sources += gnome.compile_resources('sp-flame-resources', 'flame/flame.gresource.xml',
  c_name: 'sp_flame',
  source_dir: 'flame',
)

pprof_messages = custom_target('sp-pprof-messages',
  command: [
    find_program('protoc-c'),
    '--proto_path=@CURRENT_SOURCE_DIR@/pprof',
    '--c_out=@OUTDIR@',
    '@PLAINNAME@',
  ],
  input: 'pprof/sp-pprof.proto',
  output: ['sp-pprof.pb-c.c', 'sp-pprof.pb-c.h'],
)

libsysprof_public_headers += [
  'formats/sp-diff-svg.h',
  'formats/sp-export.h',
  'formats/sp-import.h',
  'formats/sp-output-file.h',
  'formats/store/sp-stack-rows.h',
  'formats/store/sp-store.h',
]
