# Every call that the library makes to the operating system. The tools link a copy of their own.
port = system == 'windows' ? 'windows' : 'posix'
os_dependencies = [fmt, threads, cpp.find_library('dl', required: false)]
os = declare_dependency(
  link_with: static_library(
    'os', 'draft.cpp', 'file.cpp', 'system.cpp', port == 'posix' ? 'posix/directory.cpp' : 'windows/access.cpp',
    port / 'file.cpp', port / 'limits.cpp', port / 'signals.cpp', port / 'system.cpp',
    dependencies: os_dependencies,
    include_directories: [private_headers, public_headers],
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  ),
  dependencies: os_dependencies,
)
