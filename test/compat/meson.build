subjects += {'compat': {
  'sources': ['gpu_setup_test.cpp', 'libpost_test.cpp'],
  'links': [libgpu_setup, libkiln],
  'needs': executable('libpost-client', 'libpost_client.c', link_with: libpost),
  'runs': [
    {'suite': 'gpu_setup'},
    {'suite': 'gpu_setup_dual', 'on': ['cuda'], 'env': {'SHIM_GPU': '1'}},
    {'suite': 'libpost'},
  ],
}}
