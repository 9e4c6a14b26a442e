# Every call that the library makes to the operating system. The tools link a copy of their own.
port_sources = files('posix/directory.cpp', 'posix/file.cpp', 'posix/limits.cpp', 'posix/signals.cpp', 'posix/system.cpp')
if system == 'windows'
  port_sources = files('windows/access.cpp', 'windows/file.cpp', 'windows/system.cpp')
endif
port = system == 'windows' ? 'windows' : 'posix'
os_dependencies = [fmt, threads, cpp.find_library('dl', required: false)]
os = declare_dependency(
  link_with: static_library(
    'os', 'draft.cpp', 'file.cpp', 'system.cpp', port_sources,
    dependencies: os_dependencies,
    include_directories: [private_headers, public_headers],
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  ),
  dependencies: os_dependencies,
)
