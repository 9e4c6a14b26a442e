cli11 = dependency('CLI11', include_type: 'system')
toml = dependency('tomlplusplus', version: '>=3.3', include_type: 'system')
mpi = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')

# lib/ is on the path for its header-only text and size helpers; calls go through the public API.
tool_headers = [include_directories('.'), private_headers]
tool_dependencies = [cli11, fmt, json, kiln, os, threads]
tool_options = {
  'include_directories': tool_headers,
  'install': true,
  'install_rpath': (to_prefix['bindir'].startswith('/') ? '' : origin) / to_prefix['bindir'] / get_option('libdir'),
}

# For the files that parse command lines. Optimising CLI11 would be a third of the build's time.
command_line = {'include_directories': tool_headers, 'override_options': ['optimization=0'] + one_unit}

tool_common = declare_dependency(
  link_with: static_library(
    'tool-common', 'common/input.cpp', 'common/numbers.cpp', 'common/providers.cpp', 'common/tool.cpp',
    dependencies: tool_dependencies,
    include_directories: tool_headers,
    override_options: one_unit,
  ),
  dependencies: tool_dependencies,
)
if system == 'windows'
  tool_options += {'sources': program_resources}
endif

kiln_info = executable(
  'kiln-info', 'info/main.cpp', dependencies: tool_common, kwargs: tool_options + command_line,
)

rule_files = declare_dependency(
  link_with: static_library(
    'rule-files', 'scan/rule_file.cpp', 'scan/toml_limits.cpp',
    dependencies: [tool_common, toml],
    include_directories: tool_headers,
  ),
  dependencies: tool_common,
)

kiln_scan = executable(
  'kiln-scan', 'scan/batcher.cpp',
  link_whole: static_library('scan-main', 'scan/main.cpp', dependencies: tool_common, kwargs: command_line),
  dependencies: rule_files,
  kwargs: tool_options,
)

kiln_bench = executable(
  'kiln-bench',
  'bench/baselines.cpp', 'bench/ceiling.cpp', 'bench/hyperscan.cpp', 'bench/measure.cpp',
  'bench/optim.cpp', 'bench/peer.cpp', 'bench/post.cpp', 'bench/scan.cpp', 'bench/trace.cpp',
  custom_target(
    input: 'bench/baselines.cl',
    output: 'baselines.cpp',
    depfile: 'baselines.cpp.d',
    command: [embed, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  ),
  link_whole: static_library(
    'bench-main', 'bench/main.cpp', 'bench/report.cpp', 'bench/table.cpp',
    dependencies: tool_common,
    kwargs: command_line,
  ),
  dependencies: [rule_files, opencl],
  override_options: one_unit,
  kwargs: tool_options,
)

post_front = declare_dependency(
  link_whole: static_library(
    'post-front',
    'post/display.cpp', 'post/introduction.cpp', 'post/journal.cpp', 'post/main.cpp',
    'post/postcli.cpp', 'post/runner.cpp', 'post/status.cpp',
    link_whole: static_library(
      'post-arguments', 'post/arguments.cpp', dependencies: [tool_common, sodium], kwargs: command_line,
    ),
    dependencies: [tool_common, sodium],
    include_directories: tool_headers,
    override_options: one_unit,
  ),
  dependencies: [tool_common, sodium],
)

kiln_post = executable(
  'kiln-post', 'post/team_handover.cpp', dependencies: post_front, kwargs: tool_options,
)

if mpi.found()
  kiln_post_mpi = executable(
    'kiln-post-mpi', 'post/dispenser.cpp', 'post/team_mpi.cpp',
    cpp_args: '-DOMPI_SKIP_MPICXX',
    dependencies: [post_front, mpi],
    kwargs: tool_options,
  )
endif
