# The programs of each folder. The other files are included by these.
programs = {
  'optim': ['optim_cpu', 'optim_gpu'],
  'post': ['romix_lane', 'romix_quad', 'romix_rows', 'romix_words'],
  'runtime': ['long_loop'],
  'scan': ['scan_cpu', 'scan_gpu'],
  'trace': ['trace_cpu', 'trace_gpu'],
  'trace/global': ['global_cpu', 'global_gpu'],
}

trace_layouts = custom_target(
  output: 'layouts.cl',
  capture: true,
  command: executable(
    'print-layouts', '../tools/embed/layouts.cpp', '../lib/trace/table.cpp',
    include_directories: [private_headers, public_headers],
    native: true,
    override_options: 'cpp_std=c++20',
  ),
)
made_kernels_folder = meson.current_build_dir()

embedded_kernels = []
embedded_names = ['scrypt_cuda', 'optim_cuda', 'scan_cuda', 'trace_cuda', 'trace_global_cuda'] # From cuda/.
foreach family, names : programs
  embedded_names += names
  foreach name : names
    embedded_kernels += custom_target(
      input: family / name + '.cl',
      output: name + '.cpp',
      depfile: name + '.cpp.d',
      depends: trace_layouts,
      command: [embed, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
    )
  endforeach
endforeach

configure_file(
  input: 'embedded.hpp.in', output: 'embedded.hpp', configuration: {'NAMES': ', '.join(embedded_names)},
)
