test_headers = include_directories('.')
# Tests of the tools, the installation and the kernels' source need Linux's own programs.
all_tests = system == 'linux' and not meson.is_cross_build()
subdir('shims')

# Without Boost's compiled library, its headers do.
boost = dependency('boost', modules: 'unit_test_framework', include_type: 'system', required: false)
if boost.found()
  boost = declare_dependency(dependencies: boost, compile_args: '-DBOOST_TEST_DYN_LINK')
else
  cpp.has_header('boost/test/included/unit_test.hpp', required: true)
endif

support_dependencies = [
  declare_dependency(
    compile_args: [
      '-DCL_TARGET_OPENCL_VERSION=120',
      '-DKILN_TEST_DATA="@0@"'.format(meson.current_source_dir() / 'data'),
      '-DKILN_BUILD_ROOT="@0@"'.format(meson.project_build_root()),
    ],
    include_directories: [test_headers, private_headers, public_headers],
  ),
  dependency('re2', include_type: 'system'),
  boost, fmt, json, opencl, os, sodium, threads,
]
# Tests compile much faster unoptimised, and spend their time in the library.
unoptimised = ['optimization=0'] + one_unit
support = declare_dependency(
  link_whole: static_library(
    'support',
    'support/main.cpp', # It must be the first to include Boost.
    'optim/model.cpp', 'scan/scanning.cpp', 'support/dataset.cpp', 'support/support.cpp',
    dependencies: support_dependencies,
    override_options: unoptimised,
  ),
  dependencies: support_dependencies,
)

programs = {}
foreach name, sources : {
  'internals': [
    'core/core_test.cpp', 'core/os_test.cpp',
    'optim/known_answers_test.cpp', 'optim/properties_test.cpp',
    'post/known_answers_test.cpp', 'post/plan_test.cpp', 'post/properties_test.cpp',
    'postdata/format_test.cpp', 'postdata/init_test.cpp', 'postdata/mishaps_test.cpp',
    'postdata/verify_test.cpp',
    'runtime/fallback_test.cpp', 'runtime/interop_test.cpp', 'runtime/runtime_test.cpp',
    'scan/differential_test.cpp', 'trace/trace_test.cpp',
  ],
  'threads': [
    'optim/calls_test.cpp', 'post/calls_test.cpp', 'post/faults_test.cpp',
    'postdata/devices_test.cpp', 'scan/calls_test.cpp',
  ],
  'clients': [
    'clients/guest_test.cpp', 'compat/gpu_setup_test.cpp', 'compat/libpost_test.cpp',
    'support/process.cpp', 'tools/crash_test.cpp', 'tools/drivers_test.cpp', 'tools/info_test.cpp',
    'tools/operator_test.cpp', 'tools/post_test.cpp', 'tools/scan_test.cpp',
  ],
}
  if name == 'clients' and not all_tests
    continue
  endif
  programs += {name: executable(
    'test-' + name, sources, system == 'windows' ? program_resources : [],
    dependencies: support,
    # The shim goes before the OpenCL loader.
    link_with: [opencl_shim, name == 'clients' ? [libgpu_setup, libkiln] : internals],
    override_options: unoptimised,
  )}
endforeach

base_environment = {
  'CUDA_VISIBLE_DEVICES': '',
  'POCL_MAX_PTHREAD_COUNT': '2',
  'KILN_CACHE_DIR': meson.current_build_dir() / 'cache' / 'kiln',
  'POCL_CACHE_DIR': meson.current_build_dir() / 'cache' / 'pocl',
  'KILN_LOG': '',
  'KILN_VARIANT': '',
  'ASAN_OPTIONS': 'verify_asan_link_order=0',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.supp',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
}
# The tests see pocl alone, as a two-core device, whatever else this machine has.
if all_tests
  drivers = meson.current_build_dir() / 'drivers-seen'
  run_command('mkdir', '-p', drivers, check: true)
  run_command('ln', '-sf', '/etc/OpenCL/vendors/pocl.icd', drivers, check: true)
  # These programs hold the library's code, which looks for its helper beside them.
  run_command('ln', '-sf', '../lib/kiln-trial', meson.current_build_dir(), check: true)
  base_environment += {'OCL_ICD_VENDORS': drivers}
endif
card = have_cuda and all_tests ? {'LD_LIBRARY_PATH': standin_folder} : {}

# Slow shapes would spend most of their time auditing lanes that the known answers leave idle.
few_lanes = {'KILN_TEST_SCRATCH_MIB': '32'}

# Sanitizers do not see into kernels, so a suite that only adds kernels or length to another
# tells them nothing. The last two cannot run under a sanitizer.
unsanitized = [
  'post_long_known_answers gpu', 'post_long_known_answers host', 'driver_address_space', 'guest_fork',
]

# A Boost suite, its program, the variants to run it on, and more environment.
quick = [
  ['core', 'internals', [''], {}],
  ['os', 'internals', [''], {}],
  ['runtime', 'internals', ['cpu', 'cuda'], {}],
  ['fallback', 'internals', [''], {}],
  ['interop', 'internals', [''], {}],
  ['optim_known_answers', 'internals', ['host', 'cpu', 'gpu', 'cpu-plain', 'gpu-plain'], {}],
  ['optim_properties', 'internals', ['host', 'cpu', 'gpu'], {}],
  ['optim_geometry', 'internals', ['cpu'], {'POCL_MAX_PTHREAD_COUNT': '1'}],
  ['optim_geometry', 'internals', ['gpu'], {'POCL_MAX_WORK_GROUP_SIZE': '32'}],
  ['optim_calls', 'threads', ['host', 'cpu', 'gpu'], {}],
  ['post_known_answers', 'internals', ['host', 'words16', 'rows16', 'rows8', 'rows4', 'lane', 'quad'], {}],
  ['post_known_answers', 'internals', ['words16-plain', 'rows8-plain', 'lane-plain', 'quad-plain'], few_lanes],
  ['post_long_known_answers', 'internals', ['host', 'cpu', 'gpu'], {}],
  ['post_properties', 'internals', ['host', 'cpu', 'lane', 'quad', 'cuda-lane', 'cuda-quad'], {}],
  ['post_geometry', 'internals', ['cpu', 'lane', 'quad', 'cuda-lane', 'cuda-quad'], {}],
  ['post_plans', 'internals', [''], {}],
  ['post_many_buffers', 'internals', [''], {'POCL_MEMORY_LIMIT': '1'}],
  ['post_largest_n', 'internals', ['cpu'], {}],
  ['post_tuning', 'internals', ['cpu'], {}],
  ['post_calls', 'threads', ['host', 'cpu'], {}],
  ['post_faults', 'threads', ['cpu', 'gpu'], {}],
  ['post_gpu_faults', 'threads', ['gpu'], {}],
  ['postdata_format', 'internals', [''], {}],
  ['postdata_init', 'internals', [''], {}],
  ['postdata_verify', 'internals', [''], {}],
  ['postdata_merge', 'internals', [''], {}],
  ['postdata_mishaps', 'internals', [''], {}],
  ['postdata_devices', 'threads', [''], {'POCL_DEVICES': 'pthread pthread'}],
  ['scan_known_answers', 'internals', ['host', 'cpu', 'gpu', 'cpu-plain', 'gpu-plain'], {}],
  ['scan_differential', 'internals', ['host', 'cpu', 'gpu'], {}],
  ['scan_syntax', 'internals', [''], {}],
  ['scan_refusals', 'threads', [''], {}],
  ['scan_limits', 'threads', [''], {}],
  ['scan_calls', 'threads', ['host', 'cpu', 'gpu'], {}],
  ['scan_residency', 'threads', ['cpu', 'gpu'], {}],
  ['trace_known_answers', 'internals', ['host', 'cpu', 'gpu', 'cpu-plain', 'gpu-plain'], {}],
  ['trace_properties', 'internals', ['host', 'cpu', 'gpu'], {}],
  ['gpu_setup', 'clients', [''], {}],
  ['gpu_setup_dual', 'clients', ['cuda'], {'SHIM_GPU': '1'}],
  ['libpost', 'clients', [''], {}],
  ['guest_exit', 'clients', [''], {}],
  ['guest_fork', 'clients', [''], {}],
  ['tool_info', 'clients', [''], {}],
  ['tool_info_cuda', 'clients', ['cuda'], {'LD_LIBRARY_PATH': ''}],
  ['tool_bench', 'clients', [''], {}],
  ['tool_post', 'clients', [''], {}],
  ['tool_operator', 'clients', [''], {}],
  ['tool_scan', 'clients', [''], {}],
  ['tool_crashes', 'clients', [''], {}],
  ['driver_crashes', 'clients', [''], {}],
  ['driver_obstacles', 'clients', [''], {}],
  ['driver_address_space', 'clients', [''], {}],
  ['driver_twins', 'clients', [''], {}],
]
if mpi.found()
  quick += [['tool_mpi', 'clients', [''], {}]]
endif
full = [
  ['optim_beyond_32_bits', 'internals', ['host', 'cpu', 'gpu'], {'POCL_MEMORY_LIMIT': '20'}],
  ['post_known_answers', 'internals', ['cuda-lane', 'cuda-quad'], few_lanes],
  ['post_long_known_answers', 'internals', ['words16', 'rows16', 'rows4', 'quad', 'cuda-lane'], {}],
  ['post_properties', 'internals', ['words16', 'rows16', 'rows4'], {}],
  ['post_geometry', 'internals', ['words16', 'rows16', 'rows8', 'rows4'], {}],
  ['post_calls', 'threads', ['gpu', 'cuda'], {}],
  ['post_tuning', 'internals', ['gpu'], {}],
  ['post_largest_n', 'internals', ['gpu'], {'POCL_MEMORY_LIMIT': '4'}],
  ['post_beyond_4_gib', 'internals', ['gpu'], {'POCL_MEMORY_LIMIT': '16'}],
  ['post_beyond_4_gib', 'internals', ['cuda'], {'STANDIN_MEMORY_MIB': '5632'}],
]

# With the variant 'host', these make the suite 'host', which needs no OpenCL driver.
driverless = [
  'core', 'os', 'post_plans', 'postdata_format', 'postdata_init', 'postdata_merge',
  'postdata_mishaps', 'postdata_verify', 'scan_limits', 'scan_refusals', 'scan_syntax',
]

add_test_setup('quick', exclude_suites: 'full', is_default: true)
add_test_setup('full', env: {'KILN_TEST_FULL': '1'})

# Only what needs the optional CUDA toolkit may skip.
skip = [find_program('sh', required: all_tests), ['-c', 'echo no CUDA toolkit; exit 77']]

foreach tier, suites : {'quick': quick, 'full': full}
  foreach suite : suites
    foreach variant : suite[2]
      name = (suite[0] + ' ' + variant).strip()
      needs_card = variant.startswith('cuda')
      labels = [tier]
      if tier == 'quick'
        labels += ['library']
        labels += needs_card or name in unsanitized or variant.endswith('-plain') ? [] : ['sanitizable']
        labels += variant == 'host' or suite[0] in driverless ? ['host'] : []
      endif
      if not all_tests and (needs_card or suite[1] == 'clients')
        continue
      elif needs_card and not have_cuda
        test(name, skip[0], args: skip[1], suite: tier)
      else
        test(
          name, programs[suite[1]],
          args: ['--run_test=' + suite[0], '--catch_system_errors=no', '--color_output=no'] + (variant != '' ? ['--', variant] : []),
          env: base_environment + (needs_card ? card : {}) + suite[3],
          suite: labels,
          timeout: tier == 'quick' ? 600 : 3600,
          priority: suite[0] == 'tool_crashes' ? 1 : 0, # At the end, it would run alone.
          is_parallel: not suite[0].contains('_beyond_'),
        )
      endif
    endforeach
  endforeach
endforeach

if not all_tests
  subdir_done()
endif

# A family, its shapes, and the tier.
foreach run : [
  ['optim', ['cpu', 'gpu'], 'quick'],
  ['post', ['rows8', 'lane', 'quad'], 'quick'],
  ['post', ['words16', 'rows16', 'rows4'], 'full'],
  ['scan', ['cpu', 'gpu'], 'quick'],
  ['trace', ['cpu', 'gpu'], 'quick'],
]
  foreach shape : run[1]
    test(
      '@0@_oclgrind @1@'.format(run[0], shape), files('under_oclgrind.sh'),
      args: [programs['internals'], '--run_test=@0@_geometry'.format(run[0]), '--', shape],
      suite: run[2],
      priority: 1, # These need no compiled kernels, which the first of the others are making.
      timeout: 900,
    )
  endforeach
endforeach

add_languages('c', native: false)
executable('libpost-client', 'compat/libpost_client.c', link_with: libpost)
executable(
  'guest', 'clients/guest.cpp',
  dependencies: [kiln, fmt, threads],
  include_directories: private_headers,
  override_options: unoptimised,
)

test('tool_owners', files('tools/owners.sh'), args: meson.project_build_root(), env: base_environment, suite: 'quick', timeout: 600)

executable(
  'driver-programs', 'drivers/programs.cpp',
  link_with: internals,
  dependencies: [fmt, json, opencl, os, sodium, threads],
  include_directories: [private_headers, public_headers],
  override_options: unoptimised,
)

foreach part : ['llvm', 'nvidia']
  if part == 'nvidia' and not have_cuda
    test('offline_compile ' + part, skip[0], args: skip[1], suite: 'quick')
  else
    test(
      'offline_compile ' + part, find_program('python3'),
      args: ['-B', files('drivers/table.py'), part, meson.project_build_root()] + (have_cuda ? ['--nvcc', nvcc.full_path()] : []),
      suite: 'quick',
      priority: 1,
      timeout: 3600,
    )
  endif
endforeach

if get_option('b_sanitize') == 'none' and not get_option('b_coverage')
  test(
    'installed_clients', files('installed_clients.sh'),
    args: ['--build', meson.project_build_root()],
    env: base_environment,
    suite: 'quick',
    priority: 2,
    timeout: 600,
  )
endif

test('exports', files('exports.sh'), args: [libkiln, meson.project_source_root() / 'include'], suite: 'quick')
