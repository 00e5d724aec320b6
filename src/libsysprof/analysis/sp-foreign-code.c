/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-foreign-code-private.h"

/* The patterns are in PCRE's extended syntax, which ignores white space. */

/* Folders in which a language's package manager or version manager keeps what it installs. */
#define PACKAGES                                                                            \
  "/(site-packages | dist-packages | node_modules | lib/python[0-9.]+t? | lib/ruby | gems"  \
  "  | lib/perl5? | \\.?cargo/(registry | git) | \\.rustup | \\.pyenv | \\.nvm | \\.sdkman" \
  "  | pkg/mod | \\.conan2? | vcpkg_installed | vcpkg/installed | _deps)/"

/* A path in Rust's standard library, or a type that is built in or a parameter. C++ programs often
 * have a namespace `core` too, but their names have parameters.
 */
#define RUST_PATH "(std | core | alloc | hashbrown | compiler_builtins)::"
#define RUST_TYPE \
  "(&(mut\\ )? | \\*(const | mut)\\ | dyn\\ )* (" RUST_PATH " | [[(] | [a-zA-Z][a-z0-9]*\\b(?!:))"

static const char *const patterns[] = {
  [SP_FOREIGN_INSTALLED] =
      "^/(usr/(bin | sbin | lib[^/]* | share) | bin | sbin | lib(32 | 64 | x32)? | snap | nix/store"
      "   | gnu/store | opt/rh | home/linuxbrew)/"
      "| /((ana | mini)?conda[23]? | \\.conda | miniforge3? | mambaforge | micromamba | \\.pixi)/"
      "|" PACKAGES,

  [SP_FOREIGN_RUNTIME] =
      "(^|/) ((python | pypy | ruby | perl | php(-fpm)? | lua(jit)? | tclsh)[-0-9.]*t?"
      "       | node(js)? | deno | bun | java | dotnet | mono(-sgen)? | beam\\.smp | gjs(-console)?"
      "       | (ba | da | z | k)?sh | busybox)$"
      "| (^|/) (lib(c | m | mvec | dl | rt | pthread | gcc_s | stdc\\+\\+ | c\\+\\+(abi)? | unwind"
      "             | gomp | omp | gfortran | [atl]san | ubsan | clang_rt.* | std-[0-9a-f]+"
      "             | python[0-9.]*t? | node | ruby | perl | jvm | jli | java | jimage | coreclr"
      "             | clrjit | sysprof-sp-.*)"
      "         | ld(-linux.* | -musl.*)?) (-[0-9.]+)? \\.so [0-9.]*$"
      "| /(jdk | jre | openjdk)[-0-9][^/]*/lib/ | /Microsoft\\.\\w+\\.App/",

  [SP_FOREIGN_LAUNCHER] =
      "^(env | time | timeout | nice | ionice | nohup | stdbuf | setsid | taskset | numactl | chrt"
      "  | flock | sudo | doas | runuser | setpriv | unshare | chroot | dbus-run-session | tini)$",

  [SP_FOREIGN_SOURCE] =
      "^/(usr/(include | bin | lib[^/]* | share | local/(include | go) | [^/]+-linux-[^/]+)"
      "   | nix/store | gnu/store | rustc | rust/deps | usr/src/rustc-[^/]+)/"
      "| (^|/) (include/c\\+\\+ | lib(64)?/(gcc | clang | rustlib) | sysroot/usr/include"
      "         | libstdc\\+\\+-v3 | libgcc | compiler-rt | sysdeps"
      "         | library/(std | core | alloc)/src)/"
      "| ^(javax? | jdk | sun | com/sun | kotlin | scala)/[^.]*(\\.(java | kt | scala))?$"
      "| ^node: | ^<frozen\\ | ^<built-in> |" PACKAGES,

  [SP_FOREIGN_NATIVE_NAME] =
      "^(std:: | __gnu_cxx:: | __cxxabiv1:: | __(cxa | libc | gxx | GI | rust | rdl | rustc)[_:]"
      "  | _(dl | Unwind | IO)_ | operator\\ (new | delete)"
      "  | (_start | _init | _fini | frame_dummy | __do_global_dtors_aux | rust_begin_unwind"
      "     | (de)?register_tm_clones)$"
      "  | " RUST_PATH " (?!.*\\)(\\ const)?$)"
      "  | <" RUST_TYPE " ((?!.*\\ as\\ ) | .*\\ as\\ " RUST_PATH "))"
      "| @plt$",

  [SP_FOREIGN_GO_NAME] =
      "^(archive | bufio | bytes | cmp | compress | container | context | crypto | database | debug"
      "  | embed | encoding | errors | expvar | flag | fmt | go | hash | html | image | index"
      "  | internal | io | iter | log | maps | math | mime | net | os | path | plugin | reflect"
      "  | regexp | runtime | slices | sort | strconv | strings | sync | syscall | testing | text"
      "  | time | type | unicode | unique | vendor | weak) [./:]"
      "| \\._C2?func_",

  [SP_FOREIGN_GO_SOURCE] = "\\.[sS]$ | (^|/) (runtime/cgo/ | gcc_\\w+\\.c$ | _?cgo[-_])",

  [SP_FOREIGN_JIT_NAME] =
      /* V8's own code, and Node.js's modules. */
  "^(Builtin | BytecodeHandler | Stub | Handler | RegExp | Callback | \\w*IC): | \\ node:"
  /* Python's frozen modules. */
  "| :<frozen\\ "
  /* A method of the JVM's or .NET's class library, after its return type. */
  "| ^\\S+\\ (javax? | jdk | sun | com\\.sun | kotlin | scala)\\."
  "| \\ \\[(System | Microsoft)\\.[\\w.]+\\]\\ | ^stub<"
  "| [\\ :]/usr/(lib | share)/ |" PACKAGES,
};

gboolean
sp_foreign_rule_matches (SpForeignRule rule, const char *text)
{
  static GRegex *regexes[G_N_ELEMENTS (patterns)];

  if (g_once_init_enter (&regexes[rule]))
    g_once_init_leave (&regexes[rule],
                       g_regex_new (patterns[rule],
                                    G_REGEX_EXTENDED | G_REGEX_RAW | G_REGEX_NO_AUTO_CAPTURE, 0,
                                    NULL));

  return g_regex_match (regexes[rule], text, 0, NULL);
}
