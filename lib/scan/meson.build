unicode_tables = custom_target(
  output: 'unicode_tables.inc',
  capture: true,
  command: executable(
    'print-unicode', '../../tools/embed/unicode.cpp',
    dependencies: dependency('icu-uc', native: true, include_type: 'system'),
    native: true,
    override_options: 'cpp_std=c++20',
  ),
)

rule_compiler = files(
  'compile/automaton.cpp', 'compile/dfa.cpp', 'compile/filter.cpp', 'compile/glushkov.cpp',
  'compile/nfa.cpp', 'compile/rules.cpp', 'compile/sieve.cpp', 'compile/tables.cpp',
  'compile/text_kinds.cpp', 'compile/triggers.cpp', 'compile/window.cpp',
  'syntax/characters.cpp', 'syntax/factoring.cpp', 'syntax/lexer.cpp', 'syntax/pattern.cpp',
  'syntax/unicode.cpp',
)
# Cached rules are of no use to another compiler.
rule_compiler_digest = custom_target(
  input: rule_compiler,
  output: 'rule_compiler_digest.inc',
  depfile: 'rule_compiler_digest.d',
  command: [find_program('../../tools/embed/digest.py'), '@OUTPUT@', '@DEPFILE@', '@INPUT@'],
)

# The host's copies of the CPU shape. MinGW does not align the stack for AVX.
host_shapes = {'kBaselineShape': []}
if host_machine.cpu_family() == 'x86_64'
  # Every x86-64 processor since 2011 has these byte shuffles.
  host_shapes += {'kBaselineShape': ['-mssse3']}
  if system != 'windows'
    host_shapes += {'kAvx2Shape': ['-mavx2'], 'kAvx512Shape': ['-mavx512bw', '-mavx512vl']}
  endif
endif
foreach name, instructions : host_shapes
  compiled_apart += static_library(
    name, 'run/host_shape.cpp',
    # Kernels follow OpenCL C's rules for conversions.
    cpp_args: instructions + ['-DHOST_SHAPE=' + name] + cpp.get_supported_arguments(
      '-fno-strict-aliasing', '-Wno-conversion', '-Wno-extra', '-Wno-psabi', '-Wno-sign-compare',
      '-Wno-unused-parameter',
    ),
    include_directories: private_headers,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach

folders += {'scan': [rule_compiler, rule_compiler_digest, unicode_tables] + files(
  'api.cpp', 'arguments.cpp', 'batch.cpp', 'engine.cpp', 'family.cpp', 'reference.cpp', 'router.cpp',
  'rule_cache.cpp', 'sessions.cpp',
  'locate/empty_loops.cpp', 'locate/finder.cpp', 'locate/lazy_dfa.cpp', 'locate/locator.cpp',
  'locate/regex.cpp', 'locate/searcher.cpp',
  'run/carry.cpp', 'run/device_kernels.cpp', 'run/host_kernels.cpp', 'run/jobs.cpp', 'run/known_regions.cpp',
)}
