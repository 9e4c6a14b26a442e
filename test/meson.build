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
  re2,
  boost, fmt, json, opencl, os, sodium, threads,
]
# Tests compile much faster unoptimised, and spend their time in the library.
unoptimised = ['optimization=0']
support = declare_dependency(
  link_whole: static_library(
    'support',
    'support/main.cpp', # It must be the first to include Boost.
    'support/dataset.cpp', 'support/support.cpp', all_tests ? 'support/process.cpp' : [],
    dependencies: support_dependencies,
    override_options: unoptimised,
  ),
  dependencies: support_dependencies,
)

# One program for each subject, and its files.
subjects = {
  'core': ['core', 'os', 'released'],
  'runtime': ['breakdown', 'cards', 'fallback', 'handles', 'hangs', 'interop', 'lent_memory', 'runtime'],
  'optim': ['calls', 'known_answers', 'properties', 'resting'],
  'post': ['calls', 'economy', 'faults', 'known_answers', 'plan', 'properties'],
  'postdata': ['devices', 'format', 'init', 'mishaps', 'verify'],
  'scan': ['cache', 'calls', 'differential', 'utf8'],
  'trace': ['global', 'trace'],
}
helpers = {'optim': 'optim/model.cpp', 'runtime': 'runtime/workloads.cpp', 'scan': 'scan/scanning.cpp'}
# These subjects see only what users see, and need Linux's own programs.
outside = {
  'clients': ['classes', 'guest'],
  'compat': ['gpu_setup', 'libpost'],
  'tools': ['crash', 'drivers', 'info', 'operator', 'post', 'scan'],
  'secrets': ['locator', 'reports', 'rules', 'sources'],
}

programs = {}
foreach subject, names : subjects + (all_tests ? outside : {})
  sources = [helpers.get(subject, []), system == 'windows' ? program_resources : []]
  foreach name : names
    sources += subject / name + '_test.cpp'
  endforeach
  programs += {subject: executable(
    'test-' + subject, sources,
    dependencies: [support, subject == 'secrets' ? secrets_locator : []],
    # The shim goes before the OpenCL loader.
    link_with: [opencl_shim, subject in outside ? [libgpu_setup, libkiln] : internals],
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
  # With glibc 2.25 and later, the second keeps LeakSanitizer from crashing on a driver's threads.
  # The third is for LLVM, which puts its own signal stack on the thread that loads it: when that
  # thread ends, AddressSanitizer would try to unmap it.
  'ASAN_OPTIONS': 'verify_asan_link_order=0:intercept_tls_get_addr=0:use_sigaltstack=0',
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

# What a container without nvidia.icd shows.
no_opencl = {'OCL_ICD_VENDORS': meson.current_source_dir() / 'data' / 'directory'}
# Transfers take the paths that they take to a card with memory of its own.
discrete = {'SHIM_GPU': 'discrete'}

# Sanitizers do not see into kernels, so a suite that only adds kernels or length to another
# tells them nothing. The last three cannot run under a sanitizer.
unsanitized = [
  'post_long_known_answers gpu', 'post_long_known_answers host', 'driver_address_space', 'guest_fork',
  'secrets_memory',
]

# A Boost suite, its program, the variants to run it on, and more environment.
quick = [
  ['core', 'core', [''], {}],
  ['core_released', 'core', [''], {}],
  ['os', 'core', [''], {}],
  ['runtime', 'runtime', ['cpu', 'cuda'], {}],
  ['runtime_breakdowns', 'runtime', ['cpu', 'gpu'], {}],
  ['runtime_handles', 'runtime', ['host', 'cpu'], {}],
  ['fallback', 'runtime', [''], {}],
  ['interop', 'runtime', [''], {}],
  ['host_memory', 'runtime', ['host', 'cpu'], {}],
  ['cuda_stream', 'runtime', ['cuda'], no_opencl],
  ['hangs', 'runtime', ['cpu'], {'POCL_DEVICES': 'pthread pthread'}],
  ['cuda_hangs', 'runtime', ['cuda'], no_opencl],
  ['discrete_card', 'runtime', ['gpu'], discrete],
  ['small_groups', 'runtime', ['gpu'], {'SHIM_KERNEL_GROUP': '8'}],
  ['optim_known_answers', 'optim', ['host', 'cpu', 'gpu', 'cpu-plain', 'gpu-plain'], {}],
  ['optim_known_answers', 'optim', ['host-wrapped', 'cpu-wrapped', 'gpu-wrapped'], {}],
  ['optim_known_answers', 'optim', ['cuda-wrapped'], no_opencl],
  ['optim_properties', 'optim', ['host', 'cpu', 'gpu'], {}],
  ['optim_properties', 'optim', ['cuda-only'], {'STANDIN_MEMORY_MIB': '1024'}],
  ['optim_launches', 'optim', ['host', 'cpu', 'gpu'], {}],
  ['optim_geometry', 'optim', ['cpu'], {'POCL_MAX_PTHREAD_COUNT': '1'}],
  ['optim_geometry', 'optim', ['gpu'], {'POCL_MAX_WORK_GROUP_SIZE': '32'}],
  ['optim_calls', 'optim', ['host', 'cpu', 'gpu'], {}],
  ['optim_resting', 'optim', ['host', 'cpu', 'gpu', 'cuda-only'], {}],
  ['post_known_answers', 'post', ['host', 'words16', 'rows16', 'words8', 'rows8', 'rows4', 'lane', 'quad'], {}],
  ['post_known_answers', 'post', ['words16-plain', 'rows8-plain', 'lane-plain', 'quad-plain'], few_lanes],
  ['post_long_known_answers', 'post', ['host', 'cpu', 'gpu'], {}],
  ['post_properties', 'post', ['host', 'cpu', 'lane', 'quad', 'cuda-lane', 'cuda-quad'], {}],
  ['post_geometry', 'post', ['cpu', 'lane', 'quad', 'cuda-lane', 'cuda-quad'], {}],
  ['post_plans', 'post', [''], {}],
  ['post_many_buffers', 'post', [''], {'POCL_MEMORY_LIMIT': '1'}],
  ['post_largest_n', 'post', ['cpu'], {}],
  ['post_tuning', 'post', ['cpu'], {}],
  ['post_calls', 'post', ['host', 'cpu', 'gpu'], {}],
  ['post_faults', 'post', ['cpu', 'gpu'], {}],
  ['post_economy', 'post', ['lane'], discrete],
  ['post_gpu_faults', 'post', ['gpu'], {}],
  ['postdata_format', 'postdata', [''], {}],
  ['postdata_init', 'postdata', [''], {}],
  ['postdata_verify', 'postdata', [''], {}],
  ['postdata_merge', 'postdata', [''], {}],
  ['postdata_mishaps', 'postdata', [''], {}],
  ['postdata_devices', 'postdata', [''], {'POCL_DEVICES': 'pthread pthread'}],
  ['scan_known_answers', 'scan', ['host', 'cpu', 'gpu', 'cpu-plain', 'gpu-plain'], {}],
  ['scan_known_answers', 'scan', ['cpu-wrapped'], {}],
  ['scan_known_answers', 'scan', ['cuda-wrapped'], no_opencl],
  ['scan_differential', 'scan', ['host', 'cpu', 'gpu'], {}],
  ['scan_utf8', 'scan', ['host', 'cpu', 'gpu'], {}],
  ['scan_unicode_tables', 'scan', [''], {}],
  ['scan_cache', 'scan', [''], {}],
  ['scan_syntax', 'scan', [''], {}],
  ['scan_refusals', 'scan', [''], {}],
  ['scan_limits', 'scan', [''], {}],
  ['scan_calls', 'scan', ['host', 'cpu', 'gpu'], {}],
  ['scan_residency', 'scan', ['cpu', 'gpu'], {}],
  ['trace_known_answers', 'trace', ['host', 'cpu', 'gpu', 'cpu-plain', 'gpu-plain'], {}],
  ['trace_known_answers', 'trace', ['cpu-wrapped'], {}],
  ['trace_known_answers', 'trace', ['cuda-wrapped'], no_opencl],
  ['trace_properties', 'trace', ['host', 'cpu', 'gpu', 'cuda-only'], {}],
  ['trace_global', 'trace', ['host', 'cpu', 'gpu', 'cpu-plain', 'gpu-plain'], {}],
  ['trace_global', 'trace', ['cuda-wrapped'], no_opencl],
  ['trace_global_properties', 'trace', ['host', 'cpu', 'gpu', 'cuda-only'], {}],
  ['trace_global_samples', 'trace', [''], {}],
  ['gpu_setup', 'compat', [''], {}],
  ['gpu_setup_dual', 'compat', ['cuda'], {'SHIM_GPU': '1'}],
  ['libpost', 'compat', [''], {}],
  ['classes', 'clients', [''], {}],
  ['guest_exit', 'clients', [''], {}],
  ['guest_fork', 'clients', [''], {}],
  ['tool_info', 'tools', [''], {}],
  ['tool_info_cuda', 'tools', ['cuda'], {'LD_LIBRARY_PATH': ''}],
  ['tool_bench', 'tools', [''], {}],
  ['tool_post', 'tools', [''], {}],
  ['tool_operator', 'tools', [''], {}],
  ['tool_scan', 'tools', [''], {}],
  ['secrets_locator', 'secrets', [''], {}],
  ['secrets_config', 'secrets', [''], {}],
  ['secrets_rules', 'secrets', ['cpu', 'host'], {}],
  ['secrets_files', 'secrets', ['cpu', 'host'], {}],
  ['secrets_git', 'secrets', [''], {}],
  ['secrets_reports', 'secrets', [''], {}],
  ['secrets_memory', 'secrets', [''], {}],
  ['tool_crashes', 'tools', [''], {}],
  ['driver_crashes', 'tools', [''], {}],
  ['driver_obstacles', 'tools', [''], {}],
  ['driver_address_space', 'tools', [''], {}],
  ['driver_twins', 'tools', [''], {}],
]
if mpi.found()
  quick += [['tool_mpi', 'tools', [''], {}]]
endif
full = [
  ['optim_beyond_32_bits', 'optim', ['host', 'cpu', 'gpu'], {'POCL_MEMORY_LIMIT': '20'}],
  ['post_known_answers', 'post', ['cuda-wrapped', 'cuda-quad'], few_lanes + no_opencl],
  ['scan_differential', 'scan', ['cuda-only', 'cpu-plain', 'gpu-plain'], {}],
  ['scan_utf8', 'scan', ['cuda-only'], {}],
  ['post_long_known_answers', 'post', ['words16', 'rows16', 'words8', 'rows4', 'quad', 'cuda-lane'], {}],
  ['post_properties', 'post', ['words16', 'rows16', 'rows4'], {}],
  ['post_geometry', 'post', ['words16', 'rows16', 'words8', 'rows8', 'rows4'], {}],
  ['post_calls', 'post', ['cuda'], {}],
  ['post_tuning', 'post', ['gpu'], {}],
  ['post_first_tuning', 'post', [''], {}],
  ['post_largest_n', 'post', ['gpu'], {'POCL_MEMORY_LIMIT': '4'}],
  ['post_beyond_4_gib', 'post', ['gpu'], {'POCL_MEMORY_LIMIT': '16'}],
  ['post_beyond_4_gib', 'post', ['cuda'], {'STANDIN_MEMORY_MIB': '5632'}],
]

# With the variant 'host', these make the suite 'host', which needs no OpenCL driver.
driverless = [
  'core', 'core_released', 'os', 'post_plans', 'postdata_format', 'postdata_init', 'postdata_merge',
  'postdata_mishaps', 'postdata_verify', 'scan_limits', 'scan_refusals', 'scan_syntax',
  'scan_unicode_tables',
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
        labels += (variant == 'host' and suite[1] not in outside) or suite[0] in driverless ? ['host'] : []
      endif
      if not all_tests and (needs_card or suite[1] in outside)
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

# The Boost suites that something runs.
suites = ['tool_mpi']
foreach suite : quick + full
  suites += suite[0]
endforeach

# FAMILY_geometry under Oclgrind: a family, its shapes, and the tier.
foreach run : [
  ['optim', ['cpu', 'gpu'], 'quick'],
  ['post', ['rows8', 'lane', 'quad'], 'quick'],
  ['post', ['words16', 'rows16', 'words8', 'rows4'], 'full'],
  ['scan', ['cpu', 'gpu'], 'quick'],
  ['trace', ['cpu', 'gpu'], 'quick'],
  ['trace_global', ['cpu', 'gpu'], 'quick'],
]
  suites += run[0] + '_geometry'
  foreach shape : run[1]
    test(
      '@0@_oclgrind @1@'.format(run[0], shape), files('under_oclgrind.sh'),
      args: [programs[run[0].split('_')[0]], '--run_test=@0@_geometry'.format(run[0]), '--', shape],
      suite: run[2],
      priority: 1, # These need no compiled kernels, which the first of the others are making.
      timeout: 900,
    )
  endforeach
endforeach

add_languages('c', native: false)
executable('libpost-client', 'compat/libpost_client.c', link_with: libpost)
executable(
  'guest', 'clients/guest_main.cpp',
  dependencies: [kiln, fmt, threads],
  include_directories: private_headers,
  override_options: unoptimised,
)

if have_cuda
  test(
    'cuda_example', find_program('sh'),
    args: [
      '-c', 'test "$("$0")" = "0.60 0.80"',
      executable('cuda-example', '../docs/examples/cuda_stream.c', dependencies: [kiln, cuda_headers], link_with: standin_driver),
    ],
    env: base_environment + card + no_opencl,
    suite: 'quick',
  )
endif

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
    env: base_environment + (have_cuda ? {'STANDIN_FOLDER': standin_folder} : {}),
    suite: 'quick',
    priority: 2,
    timeout: 600,
  )
endif

if get_option('python_package')
  # A file of tests, its tier, and more environment.
  foreach run : [['package', 'quick', {}], ['cuda', 'quick', card + no_opencl], ['adamw', 'full', {}]]
    if run[0] == 'cuda' and not have_cuda
      test('python ' + run[0], skip[0], args: skip[1], suite: run[1])
      continue
    endif
    test(
      'python ' + run[0], files('python/run.sh'),
      args: [meson.project_build_root(), python.full_path(), files('python/test_@0@.py'.format(run[0]))],
      env: base_environment + run[2],
      suite: run[1],
      timeout: 900,
    )
  endforeach
endif

executables = []
foreach subject, program : programs
  executables += program
endforeach
test(
  'every_suite_is_listed', files('every_suite_is_listed.sh'),
  args: [' '.join(suites), executables],
  suite: 'quick',
)

test('exports', files('exports.sh'), args: [libkiln, meson.project_source_root() / 'include'], suite: 'quick')
