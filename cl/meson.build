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

# The other files of each folder are included by these.
programs = ['runtime/long_loop']
embedded_names = []
foreach folder, family : families
  name = fs.name(folder)
  foreach program : family.get('programs', [name + '_cpu', name + '_gpu'])
    programs += folder / program
  endforeach
  embedded_names += name + '_cuda'
endforeach

embedded_kernels = []
foreach program : programs
  name = fs.name(program)
  embedded_names += name
  embedded_kernels += custom_target(
    input: program + '.cl',
    output: name + '.cpp',
    depfile: name + '.cpp.d',
    depends: trace_layouts,
    command: [embed, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  )
endforeach

configure_file(
  input: 'embedded.hpp.in', output: 'embedded.hpp', configuration: {'NAMES': ', '.join(embedded_names)},
)
