subjects += {'runtime': {
  'sources': [
    'breakdown_test.cpp', 'cards_test.cpp', 'fallback_test.cpp', 'handles_test.cpp', 'hangs_test.cpp',
    'interop_test.cpp', 'lent_memory_test.cpp', 'runtime_test.cpp', 'workloads.cpp',
  ],
  'runs': [
    {'suite': 'runtime', 'on': ['cpu', 'cuda']},
    {'suite': 'runtime_breakdowns', 'on': ['cpu']},
    {'suite': 'runtime_breakdowns', 'on': ['gpu'], 'tier': 'full'},
    {'suite': 'runtime_handles', 'on': ['host', 'cpu']},
    {'suite': 'fallback'},
    {'suite': 'interop'},
    {'suite': 'host_memory', 'on': ['host', 'cpu']},
    {'suite': 'cuda_stream', 'on': ['cuda'], 'env': no_opencl},
    {'suite': 'hangs', 'on': ['cpu'], 'env': two_devices},
    {'suite': 'cuda_hangs', 'on': ['cuda'], 'env': no_opencl},
    {'suite': 'discrete_card', 'on': ['gpu'], 'env': discrete},
    {'suite': 'discrete_card_families', 'on': ['gpu'], 'env': discrete, 'tier': 'full'},
    {'suite': 'small_groups', 'on': ['gpu'], 'env': {'SHIM_KERNEL_GROUP': '8'}, 'tier': 'full'},
  ],
}}
