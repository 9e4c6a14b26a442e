# The programs of each family. The other files are included by these.
programs = {
  'optim': ['optim_cpu', 'optim_gpu'],
  'post': ['romix_lane', 'romix_quad', 'romix_rows', 'romix_words'],
  'scan': ['scan_cpu', 'scan_gpu'],
  'trace': ['trace_cpu', 'trace_gpu'],
}

embedded_kernels = []
embedded_names = ['scrypt'] # From cuda/.
foreach family, names : programs
  embedded_names += names
  foreach name : names
    embedded_kernels += custom_target(
      input: family / name + '.cl',
      output: name + '.cpp',
      depfile: name + '.cpp.d',
      command: [embed, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
    )
  endforeach
endforeach

configure_file(
  input: 'embedded.hpp.in', output: 'embedded.hpp', configuration: {'NAMES': ', '.join(embedded_names)},
)
