# Without Boost's compiled library, its headers do.
boost = dependency('boost', modules: 'unit_test_framework', include_type: 'system', required: false)
if boost.found()
  boost = declare_dependency(dependencies: boost, compile_args: '-DBOOST_TEST_DYN_LINK')
else
  cpp.has_header('boost/test/included/unit_test.hpp', required: true)
endif

support = declare_dependency(
  compile_args: [
    '-DCL_TARGET_OPENCL_VERSION=120',
    '-DKILN_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    '-DKILN_BUILD_ROOT="@0@"'.format(meson.project_build_root()),
  ],
  include_directories: [test_headers, tool_headers, private_headers, public_headers],
  dependencies: [re2, boost, fmt, json, opencl, os, sodium, threads],
)
support_sources = ['dataset.cpp', 'support.cpp', 'vectors.cpp'] + (all_tests ? ['process.cpp'] : [])

# Tests compile much faster unoptimised, and spend their time in the library.
unoptimised = ['optimization=0']
# It must be the first to include Boost, so it cannot take the precompiled header.
boost_main = declare_dependency(
  link_whole: static_library('main', 'main.cpp', dependencies: boost, override_options: unoptimised),
)

programs_folder = meson.project_build_root() / 'test'
test_environment = {
  'CUDA_VISIBLE_DEVICES': '',
  'POCL_MAX_PTHREAD_COUNT': '2',
  'KILN_CACHE_DIR': programs_folder / 'cache' / 'kiln',
  'POCL_CACHE_DIR': programs_folder / 'cache' / 'pocl',
  'KILN_LOG': '',
  'KILN_VARIANT': '',
  # With glibc 2.25 and later, the second keeps LeakSanitizer from crashing on a driver's threads.
  # The third is for LLVM, which puts its own signal stack on the thread that loads it: when that
  # thread ends, AddressSanitizer would try to unmap it.
  'ASAN_OPTIONS': 'verify_asan_link_order=0:intercept_tls_get_addr=0:use_sigaltstack=0',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.project_source_root() / 'test/leaks.supp',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
}
# The tests see pocl alone, as a two-core device, whatever else this machine has.
if all_tests
  drivers = programs_folder / 'drivers-seen'
  run_command('mkdir', '-p', drivers, check: true)
  run_command('ln', '-sf', '/etc/OpenCL/vendors/pocl.icd', drivers, check: true)
  test_environment += {'OCL_ICD_VENDORS': drivers}
endif

with_standin = have_cuda and all_tests ? {'LD_LIBRARY_PATH': standin_folder} : {}
# What a container without nvidia.icd shows.
no_opencl = {'OCL_ICD_VENDORS': meson.project_source_root() / 'test/data/directory'}
# Transfers take the paths that they take to a card with memory of its own.
discrete = {'SHIM_GPU': 'discrete'}
two_devices = {'POCL_DEVICES': 'pthread pthread'}

usual = ['host', 'cpu', 'gpu']

# A family's name goes before each suite's.
runs_of_every_family = [
  # These go first and fill pocl's cache. Two tests that lack one program would both compile it.
  {'suite': '_known_answers', 'on': usual, 'priority': 2},
  {'suite': '_known_answers', 'on': ['cpu-wrapped']},
  {'suite': '_known_answers', 'on': ['cuda-wrapped'], 'env': no_opencl},
  {'suite': '_known_answers', 'on': ['cpu-plain', 'gpu-plain'], 'tier': 'full'},
  {'suite': '_properties', 'on': usual + ['cuda-only']},
  {'suite': '_geometry', 'on': ['cpu', 'gpu'], 'oclgrind': true, 'tier': 'full'},
]
