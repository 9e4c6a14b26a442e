nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = false
if nvcc.found()
  # Only cuda.h is needed, and it must be this toolkit's. nvcc says where that is, except in
  # Debian's toolkit, which puts it on the default path.
  steps = run_command(nvcc, '--dryrun', '-E', files('scrypt.cu'), check: true).stderr()
  header_flags = []
  foreach step : steps.split('\n')
    if step.startswith('#$ INCLUDES="-I')
      header_flags = ['-isystem', step.split('"')[1].substring(2)]
    endif
  endforeach
  cuda_headers = declare_dependency(compile_args: header_flags)
  have_cuda = cpp.has_header('cuda.h', dependencies: cuda_headers, required: get_option('cuda'))
endif

if have_cuda
  # Newer cards compile the PTX. A cubin serves the later minor versions of its generation too.
  chips = get_option('nvidia_chips')
  assert(chips.length() > 0, 'nvidia_chips is empty; to build without CUDA, give -Dcuda=disabled')
  offered = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  targets = ['-gencode', 'arch=compute_@0@,code=compute_@0@'.format(chips[0])]
  foreach sm : chips
    if 'sm_' + sm in offered
      targets += ['-gencode', 'arch=compute_@0@,code=sm_@0@'.format(sm)]
    endif
  endforeach

  # A fused multiply-add would make the floats differ from OpenCL's.
  nvcc_options = ['-std=c++17', '--fmad=false', '-I', made_kernels_folder, '-I', meson.project_source_root()]
endif

# The images that are made from a GPU shape, by the family's folder.
cuda_shapes = {}
foreach folder, family : families
  name = fs.name(folder)
  image = name + '_cuda'
  if not have_cuda
    embedded_kernels += configure_file(input: 'absent.cpp.in', output: image + '.cpp', configuration: {'IMAGE': image})
    continue
  endif
  source = 'cuda' in family ? family['cuda'] : configure_file(
    input: 'shape.cu.in', output: folder.underscorify() + '.cu', configuration: {'SHAPE': 'cl' / folder / name + '_gpu.cl'},
  )
  fatbin = custom_target(
    input: source,
    output: image + '.fatbin',
    depfile: image + '.d',
    depends: trace_layouts,
    command: [nvcc, '-fatbin', nvcc_options, targets, '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
  )
  embedded_kernels += custom_target(input: fatbin, output: image + '.cpp', command: [embed, '@INPUT@', '@OUTPUT@'])
  cuda_shapes += 'cuda' in family ? {} : {folder: fatbin}
endforeach
