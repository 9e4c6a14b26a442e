driver_programs = executable(
  'driver-programs', 'programs.cpp',
  link_with: internals,
  dependencies: [fmt, json, opencl, os, sodium, threads],
  include_directories: [private_headers, public_headers],
  override_options: unoptimised,
)

offline = {'script': find_program('python3'), 'tier': 'full', 'priority': 1}
table = ['-B', files('table.py'), meson.project_build_root()]

subjects += {'drivers': {
  'needs': driver_programs,
  'runs': [
    offline + {'suite': 'offline_compile llvm', 'args': table + ['llvm']},
    offline + {
      'suite': 'offline_compile nvidia', 'cuda': true,
      'args': table + ['nvidia', '--nvcc', have_cuda ? nvcc.full_path() : ''],
    },
  ],
}}
