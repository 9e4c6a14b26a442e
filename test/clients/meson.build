add_languages('c', native: false)
guest = executable(
  'guest', 'guest_main.cpp',
  dependencies: [kiln, fmt, threads],
  include_directories: [test_headers, private_headers],
  override_options: unoptimised,
)
cuda_example = not have_cuda ? [] : executable(
  'cuda-example', '../../docs/examples/cuda_stream.c',
  dependencies: [kiln, cuda_headers],
  link_with: standin_driver,
)

unloading = executable('unloading', 'unloading.c', dependencies: cpp.find_library('dl', required: false))

runs = [
  {'suite': 'classes'},
  {'suite': 'guest_exit'},
  {'suite': 'guest_fork', 'sanitizable': false},
  {'suite': 'exports', 'script': files('../exports.sh'), 'args': [libkiln, meson.project_source_root() / 'include']},
  {
    'suite': 'windows_imports', 'script': files('windows_imports.sh'),
    'args': [files('../../packaging/windows/OpenCL.def'), libkiln, kiln_bench],
  },
  {
    'suite': 'cuda_example', 'cuda': true, 'env': no_opencl,
    'script': find_program('sh'), 'args': ['-c', 'test "$("$0")" = "0.60 0.80"', cuda_example],
  },
]
foreach name, library : {'kiln': libkiln, 'gpu-setup': libgpu_setup, 'libpost': libpost}
  runs += {'suite': 'unloading ' + name, 'script': unloading, 'args': library}
endforeach
# The manual's examples and the Rust crate are built without a sanitizer's or gcov's library.
if get_option('b_sanitize') == 'none' and not get_option('b_coverage')
  installed = {'script': files('../installed_clients.sh'), 'args': ['--build', meson.project_build_root()]}
  standin = have_cuda ? {'STANDIN_FOLDER': standin_folder} : {}
  runs += [
    {'suite': 'rust_late_work', 'script': files('late_work.sh'), 'args': meson.project_build_root()},
    installed + {'suite': 'installed_clients c rust', 'env': standin + {'CLIENTS': 'man_pages c rust'}},
    installed + {'suite': 'installed_clients cpp go', 'env': {'CLIENTS': 'c cpp go'}, 'tier': 'full'},
  ]
endif

subjects += {'clients': {
  'sources': ['classes_test.cpp', 'guest_test.cpp'],
  'links': libkiln,
  'needs': [guest, unloading, cuda_example, all_tools, libgpu_setup, libpost, get_variable('python_package', [])],
  'runs': runs,
}}
