# Slow shapes would spend most of their time checking lanes that the known answers leave idle.
few_lanes = {'KILN_TEST_SCRATCH_MIB': '32'}
# 'cpu' is one of these, 'gpu' is lane, and 'cuda-only' is cuda-lane.
cpu_shapes = ['words16', 'rows16', 'words8', 'rows8', 'rows4']

subjects += {'post': {
  'sources': [
    'calls_test.cpp', 'economy_test.cpp', 'faults_test.cpp', 'known_answers_test.cpp', 'plan_test.cpp',
    'properties_test.cpp',
  ],
  'runs': [
    {'suite': 'post_known_answers', 'on': cpu_shapes + ['quad'], 'tier': 'full'},
    {'suite': 'post_known_answers', 'on': ['cpu-plain', 'words16-plain', 'rows8-plain', 'gpu-plain', 'quad-plain'], 'env': few_lanes, 'tier': 'full'},
    {'suite': 'post_known_answers', 'on': ['cuda-wrapped', 'cuda-quad'], 'env': few_lanes + no_opencl, 'tier': 'long'},
    {'suite': 'post_long_known_answers', 'on': ['cpu']},
    {'suite': 'post_long_known_answers', 'on': ['host', 'gpu'], 'tier': 'full', 'sanitizable': false},
    {'suite': 'post_long_known_answers', 'on': cpu_shapes + ['quad', 'cuda-lane'], 'tier': 'long'},
    {'suite': 'post_properties', 'on': ['quad', 'cuda-quad']},
    {'suite': 'post_properties', 'on': ['words16', 'rows16', 'rows4'], 'tier': 'long'},
    {'suite': 'post_geometry', 'on': ['cpu', 'lane', 'quad']},
    {'suite': 'post_geometry', 'on': ['cuda-lane', 'cuda-quad'], 'env': {'STANDIN_PAGEABLE': '0'}},
    {'suite': 'post_geometry', 'on': ['lane-plain'], 'tier': 'full'},
    {'suite': 'post_candidates', 'on': ['lane', 'cuda-lane'], 'sanitizable': false},
    {'suite': 'post_geometry', 'on': cpu_shapes, 'tier': 'long'},
    {'suite': 'post_geometry', 'on': cpu_shapes + ['quad'], 'oclgrind': true, 'tier': 'full'},
    {'suite': 'post_large_waves', 'on': ['lane'], 'sanitizable': false},
    {'suite': 'post_plans', 'driverless': true},
    {'suite': 'post_many_buffers', 'env': {'POCL_MEMORY_LIMIT': '1'}, 'tier': 'full'},
    {'suite': 'post_largest_n', 'on': ['cpu'], 'tier': 'full'},
    {'suite': 'post_largest_n', 'on': ['gpu'], 'env': {'POCL_MEMORY_LIMIT': '4'}, 'tier': 'long'},
    {'suite': 'post_tuning', 'on': ['cpu'], 'tier': 'full'},
    {'suite': 'post_tuning', 'on': ['gpu'], 'tier': 'long'},
    {'suite': 'post_first_tuning', 'tier': 'long'},
    {'suite': 'post_calls', 'on': usual},
    {'suite': 'post_calls', 'on': ['cuda'], 'tier': 'long'},
    {'suite': 'post_faults', 'on': ['cpu', 'gpu']},
    {'suite': 'post_gpu_faults', 'on': ['gpu']},
    {'suite': 'post_economy', 'on': ['lane'], 'env': discrete, 'tier': 'full'},
    {'suite': 'post_beyond_4_gib', 'on': ['gpu'], 'env': {'POCL_MEMORY_LIMIT': '16'}, 'tier': 'long', 'alone': true},
    {'suite': 'post_beyond_4_gib', 'on': ['cuda'], 'env': {'STANDIN_MEMORY_MIB': '5632'}, 'tier': 'long', 'alone': true},
  ],
}}
