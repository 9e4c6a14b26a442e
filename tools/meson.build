cli11 = dependency('CLI11', include_type: 'system')
mpi = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')

# lib/ is on the path for its header-only text and size helpers; calls go through the public API.
tool_headers = [include_directories('.'), private_headers, public_headers]

# The calls to the operating system that only a program makes.
tool_os = declare_dependency(
  link_with: static_library(
    'tool-os', 'common/os' / port / 'pipe.cpp', 'common/os' / port / 'process.cpp',
    dependencies: os,
    include_directories: tool_headers,
  ),
  dependencies: os,
)

tool_dependencies = [cli11, fmt, json, reading, tool_os, threads]
tool_options = {
  'include_directories': tool_headers,
  'link_with': libkiln,
  'install': true,
  'install_rpath': (to_prefix['bindir'].startswith('/') ? '' : origin) / to_prefix['bindir'] / get_option('libdir'),
}

if system == 'windows'
  tool_options += {'sources': program_resources}
endif

tool_common = declare_dependency(
  link_with: static_library(
    'tool-common', 'common/command_line.cpp', 'common/exit_guard.cpp',
    'common/json.cpp', 'common/numbers.cpp', 'common/providers.cpp', 'common/tool.cpp',
    dependencies: tool_dependencies,
    include_directories: tool_headers,
  ),
  dependencies: tool_dependencies,
)

kiln_info = executable('kiln-info', 'kiln_info/main.cpp', dependencies: tool_common, kwargs: tool_options)

rule_files = declare_dependency(
  link_with: static_library(
    'rule-files', 'kiln_scan/hyperscan_file.cpp', 'kiln_scan/rule_file.cpp',
    'kiln_scan/rule_hints.cpp',
    dependencies: [tool_common, re2, toml],
    include_directories: tool_headers,
  ),
  dependencies: [tool_common, re2, toml],
)

kiln_scan = executable(
  'kiln-scan', 'kiln_scan/batcher.cpp', 'kiln_scan/main.cpp', 'kiln_scan/scanner.cpp',
  'kiln_scan/spans.cpp', 'kiln_scan/utf16.cpp',
  dependencies: rule_files,
  kwargs: tool_options,
)

kiln_secrets_sources = []
foreach name : [
  'arguments', 'flags', 'main', 'settings',
  'git/history', 'git/push', 'git/records', 'git/repository', 'git/revisions', 'git/versions',
  'report/csv', 'report/json', 'report/junit', 'report/links', 'report/progress', 'report/redactor',
  'report/reporter', 'report/sarif', 'report/text',
]
  kiln_secrets_sources += 'kiln_secrets' / name + '.cpp'
endforeach
kiln_secrets = executable(
  'kiln-secrets', kiln_secrets_sources,
  cpp_pch: 'common/precompiled.hpp',
  dependencies: [tool_common, secrets],
  kwargs: tool_options,
)

kiln_bench = executable(
  'kiln-bench',
  'kiln_bench/baselines.cpp', 'kiln_bench/card_limits.cpp', 'kiln_bench/ceiling.cpp', 'kiln_bench/commit.cpp',
  'kiln_bench/device.cpp', 'kiln_bench/driver.cpp', 'kiln_bench/hyperscan.cpp', 'kiln_bench/main.cpp',
  'kiln_bench/measure.cpp', 'kiln_bench/optim.cpp', 'kiln_bench/peer.cpp',
  'kiln_bench/post.cpp', 'kiln_bench/report.cpp', 'kiln_bench/scan.cpp', 'kiln_bench/table.cpp',
  'kiln_bench/texts.cpp', 'kiln_bench/trace.cpp', 'kiln_bench/transfers.cpp',
  custom_target(
    input: 'kiln_bench/baselines.cl',
    output: 'baselines.cpp',
    depfile: 'baselines.cpp.d',
    command: [embed, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  ),
  cpp_pch: 'common/precompiled.hpp',
  dependencies: [rule_files, opencl],
  kwargs: tool_options,
)

post_front = declare_dependency(
  link_whole: static_library(
    'post-front',
    'kiln_post/arguments.cpp', 'kiln_post/display.cpp', 'kiln_post/introduction.cpp',
    'kiln_post/journal.cpp', 'kiln_post/main.cpp', 'kiln_post/postcli.cpp', 'kiln_post/runner.cpp',
    'kiln_post/status.cpp',
    cpp_pch: 'common/precompiled.hpp',
    dependencies: [tool_common, sodium],
    include_directories: tool_headers,
  ),
  link_with: gpu_numbers,
  dependencies: [tool_common, sodium],
)

kiln_post = executable(
  'kiln-post', 'kiln_post/team_handover.cpp', dependencies: post_front, kwargs: tool_options,
)

# Those that the Python package has too.
commands = {
  'kiln-info': {'program': kiln_info, 'dependencies': tool_common},
  'kiln-post': {'program': kiln_post, 'dependencies': post_front},
  'kiln-scan': {'program': kiln_scan, 'dependencies': rule_files},
  'kiln-secrets': {'program': kiln_secrets, 'dependencies': [tool_common, secrets]},
}

kiln_post_mpi = []
if mpi.found()
  kiln_post_mpi = executable(
    'kiln-post-mpi', 'kiln_post/dispenser.cpp', 'kiln_post/team_mpi.cpp',
    cpp_args: '-DOMPI_SKIP_MPICXX',
    dependencies: [post_front, mpi],
    kwargs: tool_options,
  )
endif

all_tools = [kiln_bench, kiln_info, kiln_post, kiln_post_mpi, kiln_scan, kiln_secrets]
