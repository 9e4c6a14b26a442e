python = import('python').find_installation(get_option('python_interpreter'), pure: false, modules: 'nanobind')
nanobind_folder = fs.parent(run_command(python, '-m', 'nanobind', '--include_dir', check: true).stdout().strip())
nanobind_flags = ['-isystem', nanobind_folder / 'include', '-isystem', nanobind_folder / 'ext/robin_map/include']

# With the stable ABI, one module serves Python 3.12 and all later ones.
abi = {}
if meson.version().version_compare('>=1.3')
  if python.language_version().version_compare('>=3.12') and get_option('python.allow_limited_api')
    abi = {'limited_api': '3.12'}
    nanobind_flags += '-DPy_LIMITED_API=0x030c0000'
  endif
endif

nanobind_headers = declare_dependency(
  compile_args: nanobind_flags,
  dependencies: python.dependency().as_system(),
)
nanobind = static_library(
  'nanobind', nanobind_folder / 'src/nb_combined.cpp',
  cpp_args: ['-fno-strict-aliasing', '-DNB_COMPACT_ASSERTIONS', '-w'],
  dependencies: nanobind_headers,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

in_package = {
  'install': true,
  'install_dir': python.get_install_dir() / 'kiln_compute',
  'install_tag': 'python-runtime',
}

# The package has the library to itself. The name keeps the loader from taking an
# installed release, which may be older, in its place.
own_libkiln = shared_library(
  'kiln-python', link_whole: internals, link_args: export_only_c, kwargs: in_package,
)
python_package = []

# The tools once more, linked to that library.
foreach name, command : get_option('tools') ? commands : {}
  python_package += executable(
    name,
    objects: command['program'].extract_all_objects(recursive: false),
    dependencies: command['dependencies'],
    link_with: own_libkiln,
    build_rpath: origin,
    install_rpath: origin,
    kwargs: in_package,
  )
endforeach
python.install_sources('_kiln_commands.py', install_tag: 'python-runtime')

python_package += python.extension_module(
  '_native', 'native/answers.cpp', 'native/arrow_reader.cpp', 'native/arrow_writer.cpp', 'native/commit.cpp',
  'native/module.cpp', 'native/optim.cpp', 'native/post.cpp', 'native/scan.cpp', 'native/scanner.cpp',
  'native/secrets.cpp', 'native/tensors.cpp', 'native/trace.cpp',
  dependencies: [nanobind_headers, secrets],
  # lib/ is on the path for lib/secrets and header-only text helpers; calls go through the public API.
  include_directories: [private_headers, public_headers],
  link_with: [nanobind, own_libkiln],
  build_rpath: origin,
  install_rpath: origin,
  subdir: 'kiln_compute',
  install: true,
  install_tag: 'python-runtime',
  kwargs: abi,
)
# All that pip builds.
alias_target('python-package', python_package)

install_subdir(
  'kiln_compute',
  exclude_directories: ['__pycache__', 'torch/__pycache__'],
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
)
