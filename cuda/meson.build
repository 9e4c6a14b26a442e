nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = false
if nvcc.found()
  # Only cuda.h is needed. Debian's toolkit puts it on the default path.
  toolkit_headers = fs.parent(fs.parent(nvcc.full_path())) / 'include'
  cuda_headers = declare_dependency(
    compile_args: toolkit_headers == '/usr/include' ? [] : ['-isystem', toolkit_headers],
  )
  have_cuda = cpp.has_header('cuda.h', dependencies: cuda_headers, required: get_option('cuda'))
endif

if have_cuda
  # Newer cards compile the PTX. A cubin serves the later minor versions of its generation too.
  offered = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  targets = ['-gencode', 'arch=compute_75,code=compute_75']
  foreach sm : ['75', '80', '86', '89', '90', '100', '120']
    if 'sm_' + sm in offered
      targets += ['-gencode', 'arch=compute_@0@,code=sm_@0@'.format(sm)]
    endif
  endforeach

  # A fused multiply-add would make the floats differ from OpenCL's.
  nvcc_options = ['-std=c++17', '--fmad=false', '-I', made_kernels_folder]
  foreach name : ['scrypt', 'optim', 'scan', 'trace', 'trace_global']
    fatbin = custom_target(
      input: name + '.cu',
      output: name + '_cuda.fatbin',
      depfile: name + '.d',
      depends: trace_layouts,
      command: [nvcc, '-fatbin', nvcc_options, targets, '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
    )
    embedded_kernels += custom_target(
      input: fatbin,
      output: name + '_cuda.cpp',
      command: [embed, '@INPUT@', '@OUTPUT@'],
    )
  endforeach
else
  embedded_kernels += files('absent.cpp')
endif
