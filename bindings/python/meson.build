python = import('python').find_installation(get_option('python_interpreter'), pure: false, modules: 'nanobind')
nanobind_folder = fs.parent(run_command(python, '-m', 'nanobind', '--include_dir', check: true).stdout().strip())
nanobind_headers = declare_dependency(
  compile_args: ['-isystem', nanobind_folder / 'include', '-isystem', nanobind_folder / 'ext/robin_map/include'],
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

# The package has the library and its helper to itself. The name keeps the loader from taking an
# installed release, which may be older, in its place.
own_libkiln = shared_library(
  'kiln-python', link_whole: internals, link_args: export_only_c, kwargs: in_package,
)
executable(
  'kiln-trial',
  objects: kiln_trial.extract_all_objects(recursive: false),
  link_with: internals,
  kwargs: in_package,
)

python.extension_module(
  '_native', 'native/module.cpp', 'native/optim.cpp', 'native/post.cpp', 'native/scan.cpp',
  'native/tensors.cpp', 'native/trace.cpp',
  dependencies: [nanobind_headers, threads],
  include_directories: public_headers,
  link_with: [nanobind, own_libkiln],
  build_rpath: origin,
  install_rpath: origin,
  subdir: 'kiln_compute',
  install: true,
  install_tag: 'python-runtime',
)

install_subdir(
  'kiln_compute',
  exclude_directories: ['__pycache__', 'torch/__pycache__'],
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
)
