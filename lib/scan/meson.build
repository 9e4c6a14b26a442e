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
  'compile/nfa.cpp', 'compile/rules.cpp', 'compile/tables.cpp', 'compile/text_kinds.cpp',
  'compile/triggers.cpp', 'compile/window.cpp',
  'syntax/characters.cpp', 'syntax/lexer.cpp', 'syntax/pattern.cpp', 'syntax/unicode.cpp',
)
# Cached rules are of no use to another compiler.
rule_compiler_digest = custom_target(
  input: rule_compiler,
  output: 'rule_compiler_digest.inc',
  depfile: 'rule_compiler_digest.d',
  command: [find_program('../../tools/embed/digest.py'), '@OUTPUT@', '@DEPFILE@', '@INPUT@'],
)

folders += {'scan': [rule_compiler, rule_compiler_digest, unicode_tables] + files(
  'api.cpp', 'arguments.cpp', 'device.cpp', 'family.cpp', 'reference.cpp', 'router.cpp',
  'rule_cache.cpp', 'sessions.cpp',
  'run/carry.cpp', 'run/jobs.cpp', 'run/kernels.cpp', 'run/known_regions.cpp',
)}
