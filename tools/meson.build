cli11 = dependency('CLI11', include_type: 'system')
toml = dependency('tomlplusplus', version: '>=3.3', include_type: 'system')
re2 = dependency('re2', include_type: 'system')
mpi = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')

# lib/ is on the path for its header-only text and size helpers; calls go through the public API.
tool_headers = [include_directories('.'), private_headers]
tool_dependencies = [cli11, fmt, json, kiln, os, threads]
tool_options = {
  'include_directories': tool_headers,
  'install': true,
  'install_rpath': (to_prefix['bindir'].startswith('/') ? '' : origin) / to_prefix['bindir'] / get_option('libdir'),
}

if system == 'windows'
  tool_options += {'sources': program_resources}
endif

tool_common = declare_dependency(
  link_with: static_library(
    'tool-common', 'common/input.cpp', 'common/numbers.cpp', 'common/providers.cpp', 'common/tool.cpp',
    'common/utf16.cpp',
    dependencies: tool_dependencies,
    include_directories: tool_headers,
  ),
  dependencies: tool_dependencies,
)

kiln_info = executable('kiln-info', 'kiln_info/main.cpp', dependencies: tool_common, kwargs: tool_options)

rule_files = declare_dependency(
  link_with: static_library(
    'rule-files', 'kiln_scan/rule_file.cpp', 'kiln_scan/rule_hints.cpp', 'kiln_scan/toml_limits.cpp',
    dependencies: [tool_common, re2, toml],
    include_directories: tool_headers,
  ),
  dependencies: tool_common,
)

kiln_scan = executable(
  'kiln-scan', 'kiln_scan/batcher.cpp', 'kiln_scan/main.cpp', 'kiln_scan/scanner.cpp',
  dependencies: rule_files,
  kwargs: tool_options,
)

kiln_bench = executable(
  'kiln-bench',
  'kiln_bench/baselines.cpp', 'kiln_bench/ceiling.cpp', 'kiln_bench/device.cpp',
  'kiln_bench/hyperscan.cpp', 'kiln_bench/main.cpp',
  'kiln_bench/measure.cpp', 'kiln_bench/optim.cpp', 'kiln_bench/peer.cpp',
  'kiln_bench/post.cpp', 'kiln_bench/report.cpp', 'kiln_bench/scan.cpp', 'kiln_bench/table.cpp',
  'kiln_bench/texts.cpp', 'kiln_bench/trace.cpp',
  custom_target(
    input: 'kiln_bench/baselines.cl',
    output: 'baselines.cpp',
    depfile: 'baselines.cpp.d',
    command: [embed, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  ),
  dependencies: [rule_files, opencl],
  kwargs: tool_options,
)

post_front = declare_dependency(
  link_whole: static_library(
    'post-front',
    'kiln_post/arguments.cpp', 'kiln_post/display.cpp', 'kiln_post/introduction.cpp',
    'kiln_post/journal.cpp', 'kiln_post/main.cpp', 'kiln_post/postcli.cpp', 'kiln_post/runner.cpp',
    'kiln_post/status.cpp',
    dependencies: [tool_common, sodium],
    include_directories: tool_headers,
  ),
  dependencies: [tool_common, sodium],
)

kiln_post = executable(
  'kiln-post', 'kiln_post/team_handover.cpp', dependencies: post_front, kwargs: tool_options,
)

if mpi.found()
  kiln_post_mpi = executable(
    'kiln-post-mpi', 'kiln_post/dispenser.cpp', 'kiln_post/team_mpi.cpp',
    cpp_args: '-DOMPI_SKIP_MPICXX',
    dependencies: [post_front, mpi],
    kwargs: tool_options,
  )
endif
