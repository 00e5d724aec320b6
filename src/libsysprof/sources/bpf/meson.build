libsysprof_sources += files(
  'sp-bpf-decoder.c',
  'sp-bpf-program.c',
  'sp-bpf-reader.c',
)

if bpf_dep.found()
  # The kernel's headers lie in a folder that is named after the machine.
  multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
  sysroot = meson.get_external_property('sys_root', '')
  bpf_object = custom_target(
    input: 'kernel/sample.bpf.c',
    output: 'sample.bpf.o',
    depfile: 'sample.bpf.d',
    command: [
      clang, '--target=bpf', '-mcpu=v3', '-O2', '-g', '-Wall', '-Werror', '-fdebug-compilation-dir=.',
      '-D__TARGET_ARCH_' + host_machine.cpu_family(), '-I' + meson.current_source_dir() / '../..',
      '-idirafter', bpf_dep.get_variable('includedir'), '-idirafter', sysroot + '/usr/include' / multiarch,
      '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
    ],
  )
  libsysprof_sources += custom_target(
    input: bpf_object,
    output: 'sample-bytes.h',
    capture: true,
    command: [
      'sh', '-c', 'echo "#ifndef __GI_SCANNER__"; od -vAn -tu1 "$1" | sed -E "s/[0-9]+/&,/g"; echo "#endif"',
      'sh', '@INPUT@',
    ],
  )
endif
