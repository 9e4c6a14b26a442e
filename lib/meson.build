subdir('core/os')

unicode_tables = custom_target(
  output: 'unicode_tables.inc',
  capture: true,
  command: executable(
    'print-unicode', '../tools/embed/unicode.cpp',
    dependencies: dependency('icu-uc', native: true, include_type: 'system'),
    native: true,
    override_options: 'cpp_std=c++20',
  ),
)

# The .cpp files of each folder.
folders = {
  'core': [
    'abi', 'control', 'forks', 'log', 'parallel',
  ],
  'runtime': [
    'api', 'backend', 'buffer', 'cache', 'calls', 'context', 'crash_guard', 'diagnostics',
    'driver_life', 'drivers', 'fallback', 'family', 'free_memory', 'gate', 'hang', 'health',
    'in_flight', 'lineup', 'long_loop', 'markers', 'memory_view', 'pocl_cache', 'program',
    'provider', 'queue', 'ranking', 'receipts', 'selection', 'staging', 'transfers',
    'trial', 'vendors', 'workspace',
    'opencl/backend', 'opencl/commands', 'opencl/discovery', 'opencl/interop', 'opencl/kernels',
    'opencl/memory', 'opencl/program',
  ],
  'optim': [
    'api', 'arguments', 'decision', 'device', 'family', 'known_tensor', 'optimizer', 'reference',
    'runner', 'self_test',
  ],
  'post': [
    'api', 'arguments', 'device', 'engine', 'family', 'host_engine', 'keccak', 'packing',
    'reference', 'runner', 'scratch', 'self_test', 'starter',
    'checks/checked_engine', 'checks/inspector', 'checks/stretch',
    'plan/compare_drivers', 'plan/pace', 'plan/plan', 'plan/program_order', 'plan/programs',
    'plan/shapes', 'plan/tuner', 'plan/tuning',
  ],
  'postdata': [
    'api',
    'commands/crash_recovery', 'commands/find_nonce', 'commands/init', 'commands/merge',
    'commands/nonce', 'commands/notices', 'commands/parameters', 'commands/repair',
    'commands/reset', 'commands/verify',
    'format/blake3', 'format/identity', 'format/layout', 'format/metadata',
    'pool/device_pool', 'pool/progress', 'pool/selection',
    'storage/directory', 'storage/links', 'storage/lock', 'storage/writer',
  ],
  'scan': [
    'api', 'arguments', 'device', 'family', 'reference', 'rule_cache', 'runner', 'self_test',
    'compile/automaton', 'compile/buckets', 'compile/dfa', 'compile/filter', 'compile/glushkov',
    'compile/lingering', 'compile/nfa', 'compile/odds', 'compile/rules', 'compile/size',
    'compile/tables', 'compile/textures', 'compile/triggers', 'compile/window',
    'run/carry', 'run/derived', 'run/jobs', 'run/kernels', 'run/plant',
    'syntax/characters', 'syntax/lexer', 'syntax/node', 'syntax/parser', 'syntax/unicode',
  ],
  'trace': [
    'api', 'arguments', 'device', 'family', 'poseidon2', 'reference', 'runner', 'samples',
    'self_test', 'table',
    'global/curve', 'global/device', 'global/reference', 'global/self_test', 'global/septic',
  ],
}
arguments = ['-DKILN_BUILDING', '-DKILN_VERSION="@0@"'.format(meson.project_version())]
# A fused multiply-add would make the host's floats differ from the devices'.
arguments += cpp.get_supported_arguments('-ffp-contract=off')
# These change no result, and let loops with a square root or a choice be vectorised.
arguments += cpp.get_supported_arguments('-fno-math-errno', '-fno-trapping-math')
dependencies = [fmt, json, opencl, os, sodium, threads]

if have_cuda
  folders += {'runtime/cuda': ['backend', 'discovery', 'driver', 'interop']}
  dependencies += cuda_headers
else
  folders += {'runtime/cuda': ['disabled']}
endif

options = {
  'cpp_args': arguments,
  'dependencies': dependencies,
  'include_directories': [private_headers, public_headers],
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}

# Cached rules are of no use to another compiler.
rule_compiler = []
foreach name : folders['scan']
  if name.startswith('compile/') or name.startswith('syntax/')
    rule_compiler += 'scan' / name + '.cpp'
  endif
endforeach
rule_compiler_digest = custom_target(
  input: rule_compiler,
  output: 'rule_compiler_digest.inc',
  capture: true,
  command: [find_program('../tools/embed/digest.py'), '@INPUT@'],
)

parts = []
foreach folder, names : folders
  sources = folder == 'scan' ? [rule_compiler_digest, unicode_tables] : []
  foreach name : names
    sources += folder / name + '.cpp'
  endforeach
  # The header takes seconds to precompile, so it pays only where many files include it.
  pays = folder in ['runtime', 'optim', 'post', 'postdata', 'scan', 'trace'] and get_option('unity') == 'off'
  parts += static_library(
    folder.underscorify(), sources, cpp_pch: pays ? 'precompiled/library.hpp' : [], kwargs: options,
  )
endforeach

# Tests of the internals link this; everything else links the shared library.
internals = static_library(
  'kiln-internals', 'families.cpp', embedded_kernels,
  link_whole: parts,
  kwargs: options,
)

# Hidden visibility alone would still export the standard library's templates.
export_only_c = []
if system == 'darwin'
  export_only_c = ['-Wl,-unexported_symbol,__Z*']
elif system != 'windows'
  export_only_c = ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']
endif
shared = {'link_args': export_only_c, 'link_depends': 'exports.map', 'install': true}
if system == 'windows'
  shared += {'name_prefix': ''}
else
  shared += {'install_rpath': origin}
endif

libkiln = shared_library(
  'kiln',
  link_whole: internals,
  dependencies: dependencies,
  kwargs: shared + (system == 'windows' ? {} : {'version': meson.project_version(), 'soversion': 0}),
)
install_subdir('../include/kiln', install_dir: get_option('includedir'))

# The library looks for this beside itself.
kiln_trial = executable(
  'kiln-trial', 'trial_main.cpp', system == 'windows' ? program_resources : [],
  link_with: internals,
  dependencies: dependencies,
  include_directories: [private_headers, public_headers],
  cpp_args: arguments,
  install: true,
  install_dir: get_option(system == 'windows' ? 'bindir' : 'libdir'),
  install_rpath: system == 'windows' ? '' : origin,
)

kiln = declare_dependency(link_with: libkiln, include_directories: public_headers)
meson.override_dependency('kiln', kiln)

drop_in = shared + {
  'dependencies': [kiln, os, threads],
  'include_directories': private_headers,
  'gnu_symbol_visibility': 'inlineshidden',
}

libgpu_setup = shared_library(
  'gpu-setup', 'compat/gpu_setup.cpp', cpp_args: '-DKILN_BUILDING_GPU_SETUP', kwargs: drop_in,
)
install_headers('compat/api.h', subdir: 'gpu-setup')

# kiln-post numbers GPUs in the same way, when it takes postcli's flags.
gpu_numbers = static_library(
  'gpu-numbers', 'compat/gpu_numbers.cpp',
  dependencies: [kiln.partial_dependency(includes: true), fmt],
  include_directories: private_headers,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)

libpost = shared_library(
  'kiln-libpost', 'compat/libpost.cpp', link_with: gpu_numbers, cpp_args: '-DKILN_BUILDING_LIBPOST', kwargs: drop_in,
)
install_headers('compat/libpost.h', subdir: 'kiln-libpost')
