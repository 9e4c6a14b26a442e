subdir('core/os')

# The .cpp files of each folder.
folders = {
  'core': ['abi', 'control', 'forks', 'log', 'parallel'],
  'optim': [
    'api', 'arguments', 'decision', 'device_engine', 'host_engine', 'programs', 'self_test',
  ],
  'post': [
    'api', 'checked_engine', 'compare_drivers', 'device_engine', 'engine', 'host_engine',
    'inspector', 'keccak', 'kernels', 'labeler', 'packing', 'plan', 'program_order', 'reference',
    'request', 'self_test', 'shapes', 'tuner',
  ],
  'postdata': [
    'api', 'blake3', 'crew', 'directory', 'identity', 'job', 'layout', 'links', 'lock', 'merge',
    'metadata', 'nonce', 'notices', 'parameters', 'progress', 'repair', 'reset', 'selection', 'tails', 'verify', 'writer',
  ],
  'runtime': [
    'absence', 'api', 'buffer', 'cache', 'context', 'crash_guard', 'driver_life', 'drivers',
    'fallback', 'markers', 'opencl/backend', 'opencl/discovery', 'opencl/interop', 'opencl/program',
    'program', 'provider', 'queue', 'ranking', 'shaped', 'trial', 'vendors',
  ],
  'scan': [
    'api', 'automaton', 'buckets', 'device_engine', 'dfa', 'glushkov', 'host_engine', 'jobs',
    'kernels', 'lexer', 'nfa', 'parser', 'programs', 'rules', 'self_test', 'tables', 'triggers',
    'window',
  ],
  'trace': ['api', 'device', 'layout', 'poseidon2', 'programs', 'reference', 'self_test'],
}
arguments = ['-DKILN_BUILDING', '-DKILN_VERSION="@0@"'.format(meson.project_version())]
# A fused multiply-add would make the host's floats differ from the devices'.
arguments += cpp.get_supported_arguments('-ffp-contract=off')
dependencies = [fmt, json, opencl, os, sodium, threads]

if have_cuda
  folders += {'runtime/cuda': ['backend', 'discovery', 'driver']}
  arguments += '-DKILN_WITH_CUDA'
  dependencies += cuda_headers
else
  folders += {'runtime/cuda': ['disabled']}
endif

options = {
  'cpp_args': arguments,
  'dependencies': dependencies,
  'include_directories': public_headers,
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}

parts = []
foreach folder, names : folders
  sources = []
  foreach name : names
    sources += folder / name + '.cpp'
  endforeach
  parts += static_library(folder.underscorify(), sources, override_options: one_unit, kwargs: options)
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
  include_directories: public_headers,
  cpp_args: arguments,
  install: true,
  install_dir: get_option(system == 'windows' ? 'bindir' : 'libdir'),
  install_rpath: system == 'windows' ? '' : origin,
)

kiln = declare_dependency(link_with: libkiln, include_directories: public_headers)
meson.override_dependency('kiln', kiln)

drop_in = shared + {
  'link_with': static_library('compat', 'compat/device.cpp', dependencies: kiln, gnu_symbol_visibility: 'inlineshidden', pic: true),
  'dependencies': [kiln, os, threads],
  'gnu_symbol_visibility': 'inlineshidden',
}

libgpu_setup = shared_library(
  'gpu-setup', 'compat/gpu_setup.cpp', cpp_args: '-DKILN_BUILDING_GPU_SETUP', kwargs: drop_in,
)
install_headers('compat/api.h', subdir: 'gpu-setup')

libpost = shared_library(
  'kiln-libpost', 'compat/libpost.cpp', cpp_args: '-DKILN_BUILDING_LIBPOST', kwargs: drop_in,
)
install_headers('compat/libpost.h', subdir: 'kiln-libpost')
