# Each folder adds itself to `subjects`, and this file makes its program and its tests.
# docs/internals/testing.md explains the keys.
test_headers = include_directories('.')
# Tests of the tools, the installation and the kernels' source need Linux's own programs.
all_tests = system == 'linux' and not meson.is_cross_build()
subdir('shims')
subdir('support')

subjects = {}
foreach folder : ['core', 'runtime', 'postdata'] + family_folders
  subdir(folder)
endforeach
foreach folder : all_tests ? ['card', 'clients', 'compat', 'drivers', 'python', 'secrets', 'tools'] : []
  subdir(folder)
endforeach

# A folder's files compile as one, which halves the time that goes into Boost's and JSON's templates.
joined = {}
foreach folder, subject : subjects + {'support': {'sources': support_sources}}
  includes = []
  foreach file : subject.get('sources', [])
    includes += '#include "test/@0@/@1@"'.format(folder, file)
  endforeach
  if includes != []
    joined += {folder: configure_file(
      input: 'support/joined.cpp.in', output: folder + '.cpp', configuration: {'INCLUDES': '\n'.join(includes)},
    )}
  endif
endforeach

# One target compiles them all, so that they share one precompiled header. Each program takes its own
# objects from it.
sources = []
foreach folder, file : joined
  sources += file
endforeach
cases = static_library(
  'cases', sources,
  cpp_pch: 'support/precompiled.hpp',
  dependencies: support,
  include_directories: tool_headers,
  override_options: unoptimised + ['unity=off'],
  build_by_default: false,
)

add_test_setup('quick', exclude_suites: 'full', is_default: true)
add_test_setup('full', env: {'KILN_TEST_FULL': '1'})

listed_suites = []
foreach subject_name, subject : subjects
  runs = []
  foreach folder, family : families
    foreach run : folder.split('/')[0] == subject_name ? runs_of_every_family : []
      runs += run + {'suite': folder.underscorify() + run['suite']}
    endforeach
  endforeach
  runs += subject.get('runs', [])

  # A folder's own run replaces a generated one of the same name.
  tests = {}
  foreach run : runs
    listed_suites += run['suite']
    foreach variant : run.get('on', [''])
      name = 'oclgrind' in run ? run['suite'].replace('_geometry', '_oclgrind') : run['suite']
      tests += {(name + ' ' + variant).strip(): run + {'variant': variant}}
    endforeach
  endforeach

  needs = [subject.get('needs', [])]
  if 'sources' in subject
    sources = []
    foreach folder : ['support', subject_name] + subject.get('borrows', [])
      sources += joined[folder]
    endforeach
    program = executable(
      'test-' + subject_name, system == 'windows' ? program_resources : [],
      objects: cases.extract_objects(sources),
      dependencies: [support, boost_main, subject.get('dependencies', [])],
      # The shim goes before the OpenCL loader.
      link_with: [opencl_shim, subject.get('links', internals)],
    )
    needs += program
    tests += all_tests ? {subject_name + '_lists_its_suites': {
      'script': files('every_suite_is_listed.sh'), 'args': [' '.join(listed_suites), program],
    }} : {}
  endif

  # All that `tools/dev test SUBJECT` builds.
  alias_target('subject-' + subject_name, needs, all_shims)

  foreach name, run : tests
    variant = run.get('variant', '')
    tier = run.get('tier', 'quick')
    labels = [subject_name, tier == 'quick' ? 'quick' : 'full']
    needs_cuda = run.get('cuda', variant.startswith('cuda'))
    if not all_tests and (needs_cuda or 'oclgrind' in run)
      continue
    elif needs_cuda and not have_cuda
      test(name, find_program('sh'), args: ['-c', 'echo no CUDA toolkit; exit 77'], suite: labels)
      continue
    endif

    if 'script' in run
      runner = run['script']
      arguments = run.get('args', [])
    else
      runner = program
      arguments = ['--run_test=' + run['suite'], '--catch_system_errors=no', '--color_output=no']
      arguments += variant != '' ? ['--', variant] : []
      if 'oclgrind' in run
        runner = files('under_oclgrind.sh')
        arguments = [program] + arguments
      elif tier != 'long'
        # Sanitizers do not see into kernels, so more kernels would tell them nothing.
        more_kernels = needs_cuda or variant.endswith('-plain')
        labels += 'library'
        labels += run.get('sanitizable', not more_kernels) ? 'sanitizable' : []
        labels += run.get('driverless', variant == 'host') ? 'host' : []
      endif
    endif
    test(
      name, runner,
      args: arguments,
      env: test_environment + (needs_cuda ? with_standin : {}) + run.get('env', {}),
      suite: labels,
      timeout: tier == 'quick' ? 600 : 3600,
      priority: run.get('priority', 0),
      is_parallel: not run.get('alone', false),
    )
  endforeach
endforeach
