//! Kiln's C API, which its headers document. `tools/dev bindings` generates this file from them.
//!
//! `Default` gives a struct of zeros with its `struct_size` set, as the API expects.
#![allow(missing_docs, non_camel_case_types, clippy::all)]

sized_defaults!(
    kiln_commit_encode_request,
    kiln_commit_info,
    kiln_commit_layout,
    kiln_commit_opening,
    kiln_commit_request,
    kiln_commit_tree_request,
    kiln_context_options,
    kiln_optim_clipping,
    kiln_optim_group,
    kiln_optim_state,
    kiln_optim_tensor,
    kiln_post_plan,
    kiln_post_request,
    kiln_post_result,
    kiln_postdata_finding,
    kiln_postdata_options,
    kiln_postdata_outline,
    kiln_postdata_progress,
    kiln_postdata_sampling,
    kiln_postdata_state,
    kiln_provider_info,
    kiln_scan_batch,
    kiln_scan_patterns,
    kiln_scan_replacement,
    kiln_trace_request,
    kiln_trace_shape,
    kiln_unavailable_info
);
pub const KILN_TRACE_PRIME: u32 = 2130706433;
pub const KILN_POST_MAX_N: u32 = 1048576;
pub const KILN_POSTDATA_LABEL_BYTES: u32 = 16;
pub const KILN_POSTDATA_MAINNET_N: u32 = 8192;
pub const KILN_POSTDATA_MAINNET_MIN_UNITS: u32 = 4;
pub const KILN_POSTDATA_MAINNET_MAX_UNITS: u32 = 1048576;
pub const KILN_SCAN_MAX_PATTERNS: u32 = 100000;
pub const KILN_SCAN_UTF8: u64 = 1;
pub const KILN_SCAN_SKIP_REFUSED: u64 = 2;
pub const KILN_SCAN_UNFILTERED: u64 = 4;
pub type kiln_status = i32;
pub const KILN_OK: kiln_status = 0;
pub const KILN_ERROR_INVALID_ARGUMENT: kiln_status = 1;
pub const KILN_ERROR_UNKNOWN_PROVIDER: kiln_status = 2;
pub const KILN_ERROR_OUT_OF_MEMORY: kiln_status = 3;
pub const KILN_ERROR_BUILD: kiln_status = 4;
pub const KILN_ERROR_DEVICE: kiln_status = 5;
pub const KILN_ERROR_CANCELLED: kiln_status = 6;
pub const KILN_ERROR_IO: kiln_status = 7;
pub const KILN_ERROR_MISMATCH: kiln_status = 8;
pub const KILN_ERROR_DAMAGED: kiln_status = 9;
pub const KILN_ERROR_BUSY: kiln_status = 10;
pub const KILN_ERROR_INTERNAL: kiln_status = 11;
pub const KILN_ERROR_NOT_FINITE: kiln_status = 12;
pub const KILN_ERROR_DRIVER_CRASH: kiln_status = 13;
extern "C" {
    pub fn kiln_version() -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn kiln_last_error() -> *const ::std::os::raw::c_char;
}
pub const KILN_API_HOST: u32 = 0;
pub const KILN_API_OPENCL: u32 = 1;
pub const KILN_API_CUDA: u32 = 2;
pub const KILN_TYPE_CPU: u32 = 0;
pub const KILN_TYPE_GPU: u32 = 1;
pub const KILN_TYPE_OTHER: u32 = 2;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_provider_info {
    pub struct_size: usize,
    pub id: u32,
    pub api: u32,
    pub r#type: u32,
    pub compute_units: u32,
    pub is_default: u32,
    pub has_cuda: u32,
    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub name: *const ::std::os::raw::c_char,
    pub vendor: *const ::std::os::raw::c_char,
    pub platform: *const ::std::os::raw::c_char,
    pub driver: *const ::std::os::raw::c_char,
    pub uuid: *const ::std::os::raw::c_char,
    pub pci_address: *const ::std::os::raw::c_char,
    pub has_exact_floats: u32,
    pub reserved: u32,
    pub board: *const ::std::os::raw::c_char,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_unavailable_info {
    pub struct_size: usize,
    pub name: *const ::std::os::raw::c_char,
    pub reason: *const ::std::os::raw::c_char,
    pub remedy: *const ::std::os::raw::c_char,
    pub is_gpu: u32,
    pub gpus_before: u32,
    pub platform: *const ::std::os::raw::c_char,
}
extern "C" {
    pub fn kiln_provider_count() -> u32;
}
extern "C" {
    pub fn kiln_provider_default() -> u32;
}
extern "C" {
    pub fn kiln_provider_get(id: u32, info: *mut kiln_provider_info) -> kiln_status;
}
extern "C" {
    pub fn kiln_provider_fastest_driver(id: u32, fastest: *mut u32) -> kiln_status;
}
extern "C" {
    pub fn kiln_provider_select(
        names: *const ::std::os::raw::c_char,
        ids: *mut u32,
        count: *mut u32,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_unavailable_count() -> u32;
}
extern "C" {
    pub fn kiln_unavailable_get(index: u32, info: *mut kiln_unavailable_info) -> kiln_status;
}
pub const KILN_LOG_ERROR: u32 = 1;
pub const KILN_LOG_WARNING: u32 = 2;
pub const KILN_LOG_INFO: u32 = 3;
pub const KILN_LOG_DEBUG: u32 = 4;
pub type kiln_log_callback = ::std::option::Option<
    unsafe extern "C" fn(
        user_data: *mut ::std::os::raw::c_void,
        level: i32,
        message: *const ::std::os::raw::c_char,
    ),
>;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_control {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_context_options {
    pub struct_size: usize,
    pub memory_limit: u64,
    pub variant: *const ::std::os::raw::c_char,
    pub cache_dir: *const ::std::os::raw::c_char,
    pub log: kiln_log_callback,
    pub log_user_data: *mut ::std::os::raw::c_void,
    pub control: *mut kiln_control,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_context {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_context_create(
        provider: u32,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_context_create_by_name(
        names: *const ::std::os::raw::c_char,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_context_get_provider(context: *mut kiln_context, provider: *mut u32)
        -> kiln_status;
}
pub type kiln_threads_callback = ::std::option::Option<
    unsafe extern "C" fn(
        user_data: *mut ::std::os::raw::c_void,
        work: ::std::option::Option<unsafe extern "C" fn(arg1: *mut ::std::os::raw::c_void)>,
        work_data: *mut ::std::os::raw::c_void,
    ),
>;
extern "C" {
    pub fn kiln_context_create_on_host(
        threads: kiln_threads_callback,
        user_data: *mut ::std::os::raw::c_void,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_context_destroy(context: *mut kiln_context);
}
extern "C" {
    pub fn kiln_context_finish(context: *mut kiln_context) -> kiln_status;
}
extern "C" {
    pub fn kiln_self_test(context: *mut kiln_context) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_buffer {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_buffer_create(
        context: *mut kiln_context,
        size: u64,
        buffer: *mut *mut kiln_buffer,
    ) -> kiln_status;
}
pub type kiln_release_callback =
    ::std::option::Option<unsafe extern "C" fn(user_data: *mut ::std::os::raw::c_void)>;
extern "C" {
    pub fn kiln_buffer_wrap_host(
        context: *mut kiln_context,
        pointer: *mut ::std::os::raw::c_void,
        size: u64,
        read_only: u32,
        release: kiln_release_callback,
        user_data: *mut ::std::os::raw::c_void,
        buffer: *mut *mut kiln_buffer,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_buffer_destroy(buffer: *mut kiln_buffer);
}
extern "C" {
    pub fn kiln_buffer_write(
        buffer: *mut kiln_buffer,
        offset: u64,
        source: *const ::std::os::raw::c_void,
        size: u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_buffer_read(
        buffer: *mut kiln_buffer,
        offset: u64,
        destination: *mut ::std::os::raw::c_void,
        size: u64,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_pinned {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_pinned_create(
        context: *mut kiln_context,
        size: u64,
        pinned: *mut *mut kiln_pinned,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_pinned_data(pinned: *const kiln_pinned) -> *mut ::std::os::raw::c_void;
}
extern "C" {
    pub fn kiln_pinned_destroy(pinned: *mut kiln_pinned);
}
extern "C" {
    pub fn kiln_control_create(control: *mut *mut kiln_control) -> kiln_status;
}
extern "C" {
    pub fn kiln_control_destroy(control: *mut kiln_control);
}
extern "C" {
    pub fn kiln_control_cancel(control: *mut kiln_control);
}
extern "C" {
    pub fn kiln_control_pause(control: *mut kiln_control);
}
extern "C" {
    pub fn kiln_control_resume(control: *mut kiln_control);
}
extern "C" {
    pub fn kiln_control_throttle(control: *mut kiln_control, percent: u32) -> kiln_status;
}
pub type kiln_felt = u32;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_convert_instruction {
    pub addrs: [kiln_felt; 5usize],
    pub mults: [kiln_felt; 5usize],
    pub ext2felt: u8,
    pub padding: [u8; 3usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_convert_event {
    pub input: [kiln_felt; 4usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_alu_instruction {
    pub opcode: u32,
    pub mult: kiln_felt,
    pub out_addr: kiln_felt,
    pub in1_addr: kiln_felt,
    pub in2_addr: kiln_felt,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_base_alu_event {
    pub out: kiln_felt,
    pub in1: kiln_felt,
    pub in2: kiln_felt,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_ext_alu_event {
    pub out: [kiln_felt; 4usize],
    pub in1: [kiln_felt; 4usize],
    pub in2: [kiln_felt; 4usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_select_instruction {
    pub bit_addr: kiln_felt,
    pub out1_addr: kiln_felt,
    pub out2_addr: kiln_felt,
    pub in1_addr: kiln_felt,
    pub in2_addr: kiln_felt,
    pub mult1: kiln_felt,
    pub mult2: kiln_felt,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_select_event {
    pub bit: kiln_felt,
    pub out1: kiln_felt,
    pub out2: kiln_felt,
    pub in1: kiln_felt,
    pub in2: kiln_felt,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_linear_layer_instruction {
    pub input_addrs: [kiln_felt; 4usize],
    pub output_addrs: [kiln_felt; 4usize],
    pub mults: [kiln_felt; 4usize],
    pub external: u8,
    pub padding: [u8; 3usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_sbox_instruction {
    pub input_addr: kiln_felt,
    pub output_addr: kiln_felt,
    pub mult: kiln_felt,
    pub external: u8,
    pub padding: [u8; 3usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_sbox_event {
    pub input: [kiln_felt; 4usize],
    pub output: [kiln_felt; 4usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_prefix_sum_event {
    pub x1: kiln_felt,
    pub x2: [kiln_felt; 4usize],
    pub zero: kiln_felt,
    pub one: [kiln_felt; 4usize],
    pub acc: [kiln_felt; 4usize],
    pub new_acc: [kiln_felt; 4usize],
    pub field_acc: kiln_felt,
    pub new_field_acc: kiln_felt,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_poseidon2_instruction {
    pub input_addrs: [kiln_felt; 16usize],
    pub output_addrs: [kiln_felt; 16usize],
    pub mults: [kiln_felt; 16usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_poseidon2_event {
    pub input: [kiln_felt; 16usize],
    pub output: [kiln_felt; 16usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_trace_global_event {
    pub message: [u32; 8usize],
    pub is_receive: u8,
    pub kind: u8,
    pub padding: [u8; 2usize],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_trace_global_summary {
    pub digest: [u32; 14usize],
    pub bins: [u32; 320usize],
}
impl Default for kiln_trace_global_summary {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const KILN_CHIP_CONVERT: u32 = 0;
pub const KILN_CHIP_BASE_ALU: u32 = 1;
pub const KILN_CHIP_EXT_ALU: u32 = 2;
pub const KILN_CHIP_SELECT: u32 = 3;
pub const KILN_CHIP_LINEAR_LAYER: u32 = 4;
pub const KILN_CHIP_SBOX: u32 = 5;
pub const KILN_CHIP_PREFIX_SUM_CHECKS: u32 = 6;
pub const KILN_CHIP_POSEIDON2_WIDE: u32 = 7;
pub const KILN_CHIP_GLOBAL: u32 = 8;
pub const KILN_TRACE_PREPROCESSED: u32 = 0;
pub const KILN_TRACE_MAIN: u32 = 1;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_trace_request {
    pub struct_size: usize,
    pub chip: u32,
    pub trace: u32,
    pub count: u64,
    pub fixed_height: u64,
    pub has_fixed_height: u32,
    pub check: u32,
    pub records: *const ::std::os::raw::c_void,
    pub records_buffer: *mut kiln_buffer,
    pub records_offset: u64,
    pub output: *mut u32,
    pub output_words: u64,
    pub output_buffer: *mut kiln_buffer,
    pub output_offset: u64,
    pub summary: *mut kiln_trace_global_summary,
    pub summary_buffer: *mut kiln_buffer,
    pub summary_offset: u64,
    pub control: *mut kiln_control,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_trace_shape {
    pub struct_size: usize,
    pub width: u64,
    pub height: u64,
    pub record_bytes: u64,
}
extern "C" {
    pub fn kiln_trace_get_shape(
        request: *const kiln_trace_request,
        shape: *mut kiln_trace_shape,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_trace_generate(
        context: *mut kiln_context,
        request: *const kiln_trace_request,
        shape: *mut kiln_trace_shape,
    ) -> kiln_status;
}
pub const KILN_PERMUTATION_SP1: u32 = 0;
pub const KILN_PERMUTATION_PLONKY3: u32 = 1;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_commit_digest {
    pub words: [kiln_felt; 8usize],
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_commit_table {
    pub height: u64,
    pub width: u64,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_commit_layout {
    pub struct_size: usize,
    pub log_stacking_height: u32,
    pub log_blowup: u32,
    pub log_max_rows: u32,
    pub permutation: u32,
    pub tables: *const kiln_commit_table,
    pub table_count: u64,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_commit_tree {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_commit_request {
    pub struct_size: usize,
    pub layout: *const kiln_commit_layout,
    pub cells: *const kiln_felt,
    pub cell_count: u64,
    pub cells_buffer: *mut kiln_buffer,
    pub cells_offset: u64,
    pub keep_codeword: u32,
    pub reserved: u32,
    pub control: *mut kiln_control,
}
extern "C" {
    pub fn kiln_commit(
        context: *mut kiln_context,
        request: *const kiln_commit_request,
        tree: *mut *mut kiln_commit_tree,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_commit_destroy(tree: *mut kiln_commit_tree);
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_commit_info {
    pub struct_size: usize,
    pub permutation: u32,
    pub log_height: u32,
    pub width: u64,
    pub root: kiln_commit_digest,
    pub inner: kiln_commit_digest,
    pub commitment: kiln_commit_digest,
}
extern "C" {
    pub fn kiln_commit_get_info(
        tree: *const kiln_commit_tree,
        info: *mut kiln_commit_info,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_commit_opening {
    pub struct_size: usize,
    pub rows: *const u64,
    pub row_count: u64,
    pub values: *mut kiln_felt,
    pub value_count: u64,
    pub siblings: *mut kiln_commit_digest,
    pub sibling_count: u64,
}
extern "C" {
    pub fn kiln_commit_open(
        tree: *mut kiln_commit_tree,
        opening: *const kiln_commit_opening,
        control: *mut kiln_control,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_commit_verify(
        layout: *const kiln_commit_layout,
        commitment: *const kiln_commit_digest,
        opening: *const kiln_commit_opening,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_commit_verify_root(
        info: *const kiln_commit_info,
        opening: *const kiln_commit_opening,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_commit_encode_request {
    pub struct_size: usize,
    pub log_height: u32,
    pub log_blowup: u32,
    pub width: u64,
    pub cells: *const kiln_felt,
    pub cell_count: u64,
    pub cells_buffer: *mut kiln_buffer,
    pub cells_offset: u64,
    pub output: *mut kiln_felt,
    pub output_words: u64,
    pub output_buffer: *mut kiln_buffer,
    pub output_offset: u64,
    pub control: *mut kiln_control,
}
extern "C" {
    pub fn kiln_commit_get_codeword_words(
        request: *const kiln_commit_encode_request,
        words: *mut u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_commit_encode(
        context: *mut kiln_context,
        request: *const kiln_commit_encode_request,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_commit_tree_request {
    pub struct_size: usize,
    pub log_height: u32,
    pub permutation: u32,
    pub width: u64,
    pub cells: *const kiln_felt,
    pub cell_count: u64,
    pub cells_buffer: *mut kiln_buffer,
    pub cells_offset: u64,
    pub control: *mut kiln_control,
}
extern "C" {
    pub fn kiln_commit_build_tree(
        context: *mut kiln_context,
        request: *const kiln_commit_tree_request,
        tree: *mut *mut kiln_commit_tree,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CUstream_st {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_context_create_on_stream(
        stream: *mut CUstream_st,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_buffer_wrap_cuda(
        context: *mut kiln_context,
        device_pointer: *mut ::std::os::raw::c_void,
        size: u64,
        read_only: u32,
        release: kiln_release_callback,
        user_data: *mut ::std::os::raw::c_void,
        buffer: *mut *mut kiln_buffer,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_context_get_stream(
        context: *mut kiln_context,
        stream: *mut *mut CUstream_st,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_buffer_get_cuda(
        buffer: *mut kiln_buffer,
        device_pointer: *mut *mut ::std::os::raw::c_void,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct _cl_command_queue {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct _cl_mem {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_context_create_on_queue(
        queue: *mut _cl_command_queue,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_buffer_wrap(
        context: *mut kiln_context,
        memory: *mut _cl_mem,
        buffer: *mut *mut kiln_buffer,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_context_get_queue(
        context: *mut kiln_context,
        queue: *mut *mut _cl_command_queue,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_buffer_get_mem(buffer: *mut kiln_buffer, memory: *mut *mut _cl_mem) -> kiln_status;
}
pub const KILN_FLOAT32: u32 = 0;
pub const KILN_FLOAT16: u32 = 1;
pub const KILN_BFLOAT16: u32 = 2;
pub const KILN_INT8: u32 = 3;
pub const KILN_INT16: u32 = 4;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_optim_array {
    pub buffer: *mut kiln_buffer,
    pub offset: u64,
    pub count: u64,
    pub r#type: u32,
    pub reserved: u32,
}
impl Default for kiln_optim_array {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_optim_tensor {
    pub struct_size: usize,
    pub p: kiln_optim_array,
    pub g: kiln_optim_array,
    pub m: kiln_optim_array,
    pub v: kiln_optim_array,
    pub max_v: kiln_optim_array,
    pub p_copy: kiln_optim_array,
    pub group: u64,
    pub master: kiln_optim_array,
    pub scales: kiln_optim_array,
    pub step: kiln_optim_array,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_optim_group {
    pub struct_size: usize,
    pub lr: f64,
    pub beta1: f64,
    pub beta2: f64,
    pub eps: f64,
    pub weight_decay: f64,
    pub maximize: u32,
    pub reserved: u32,
}
pub const KILN_NORM_L2: u32 = 0;
pub const KILN_NORM_L1: u32 = 1;
pub const KILN_NORM_INFINITY: u32 = 2;
pub const KILN_NONFINITE_PROPAGATE: u32 = 0;
pub const KILN_NONFINITE_ERROR: u32 = 1;
pub const KILN_NONFINITE_SKIP: u32 = 2;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_optim_clipping {
    pub struct_size: usize,
    pub max_norm: f64,
    pub grad_scale: f64,
    pub norm: u32,
    pub on_nonfinite: u32,
    pub whole_norm: kiln_optim_array,
    pub loss_scale: kiln_optim_array,
    pub overflowed: kiln_optim_array,
    pub norm_out: kiln_optim_array,
}
extern "C" {
    pub fn kiln_optim_adamw(
        context: *mut kiln_context,
        tensor: *const kiln_optim_tensor,
        group: *const kiln_optim_group,
        step: u64,
        corrections: *const f64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_scale(
        context: *mut kiln_context,
        gradients: *const kiln_optim_array,
        count: u64,
        factor: f32,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_norm(
        context: *mut kiln_context,
        gradients: *const kiln_optim_array,
        count: u64,
        kind: u32,
        norm: *mut f64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_measure(
        context: *mut kiln_context,
        gradients: *const kiln_optim_array,
        count: u64,
        kind: u32,
        norm_out: *const kiln_optim_array,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_clip(
        context: *mut kiln_context,
        gradients: *const kiln_optim_array,
        count: u64,
        clipping: *const kiln_optim_clipping,
        norm: *mut f64,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_optimizer {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_optim_create(
        context: *mut kiln_context,
        tensors: *const kiln_optim_tensor,
        count: u64,
        optimizer: *mut *mut kiln_optimizer,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_create_resting(
        context: *mut kiln_context,
        tensors: *const kiln_optim_tensor,
        count: u64,
        optimizer: *mut *mut kiln_optimizer,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_destroy(optimizer: *mut kiln_optimizer);
}
extern "C" {
    pub fn kiln_optim_set_gradients(
        optimizer: *mut kiln_optimizer,
        gradients: *const kiln_optim_array,
        count: u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_step(
        optimizer: *mut kiln_optimizer,
        groups: *const kiln_optim_group,
        group_count: u64,
        clipping: *const kiln_optim_clipping,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_optim_state {
    pub struct_size: usize,
    pub steps: u64,
    pub skipped_steps: u64,
    pub norm: f64,
    pub was_skipped: u32,
    pub reserved: u32,
}
extern "C" {
    pub fn kiln_optim_get_state(
        optimizer: *mut kiln_optimizer,
        state: *mut kiln_optim_state,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_set_state(
        optimizer: *mut kiln_optimizer,
        state: *const kiln_optim_state,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_get_tensor_steps(
        optimizer: *mut kiln_optimizer,
        steps: *mut u64,
        count: u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_optim_set_tensor_steps(
        optimizer: *mut kiln_optimizer,
        steps: *const u64,
        count: u64,
    ) -> kiln_status;
}
pub const KILN_POST_SEARCH_NONE: u32 = 0;
pub const KILN_POST_SEARCH_FIRST: u32 = 1;
pub const KILN_POST_SEARCH_SMALLEST: u32 = 2;
pub const KILN_POST_CHECK_SAMPLED: u32 = 0;
pub const KILN_POST_CHECK_TWICE: u32 = 1;
pub type kiln_post_progress_callback = ::std::option::Option<
    unsafe extern "C" fn(user_data: *mut ::std::os::raw::c_void, done: u64, total: u64),
>;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_post_request {
    pub struct_size: usize,
    pub id: [u8; 32usize],
    pub salt: [u8; 32usize],
    pub n: u64,
    pub labels: *mut u8,
    pub labels_size: u64,
    pub label_bits: u32,
    pub search: u32,
    pub difficulty: [u8; 32usize],
    pub check: u32,
    pub max_batch: u32,
    pub control: *mut kiln_control,
    pub progress: kiln_post_progress_callback,
    pub user_data: *mut ::std::os::raw::c_void,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_post_result {
    pub struct_size: usize,
    pub computed: u64,
    pub found: u64,
    pub position: u64,
    pub hash: [u8; 32usize],
}
extern "C" {
    pub fn kiln_post_range(
        context: *mut kiln_context,
        request: *const kiln_post_request,
        first: u64,
        last: u64,
        result: *mut kiln_post_result,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_post_list(
        context: *mut kiln_context,
        request: *const kiln_post_request,
        positions: *const u64,
        count: u64,
        result: *mut kiln_post_result,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_post_pack(
        hashes: *const u8,
        count: u64,
        label_bits: u32,
        labels: *mut u8,
        labels_size: u64,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_post_plan {
    pub struct_size: usize,
    pub shape: *const ::std::os::raw::c_char,
    pub labels_in_flight: u64,
    pub scratch_bytes: u64,
    pub efficient_call: u64,
    pub scratch_buffers: u32,
    pub lookup_gap: u32,
    pub group_labels: u32,
    pub steps_per_launch: u32,
    pub has_lean_loop: u32,
    pub reserved: u32,
}
extern "C" {
    pub fn kiln_post_prepare(
        context: *mut kiln_context,
        n: u64,
        plan: *mut kiln_post_plan,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_post_tune(
        context: *mut kiln_context,
        n: u64,
        control: *mut kiln_control,
        plan: *mut kiln_post_plan,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_post_compare_drivers(
        provider: u32,
        options: *const kiln_context_options,
        control: *mut kiln_control,
    ) -> kiln_status;
}
pub const KILN_POSTDATA_WRITING: u32 = 0;
pub const KILN_POSTDATA_VERIFYING: u32 = 1;
pub const KILN_POSTDATA_SCANNING: u32 = 2;
pub const KILN_POSTDATA_SEARCHING: u32 = 3;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_postdata_progress {
    pub struct_size: usize,
    pub phase: u64,
    pub labels_done: u64,
    pub labels_total: u64,
    pub labels_per_second: f64,
    pub seconds_left: f64,
    pub file: u64,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_postdata_outline {
    pub struct_size: usize,
    pub node_id: *const u8,
    pub commitment_atx_id: *const u8,
    pub units: u64,
    pub total_files: u64,
    pub first_file: u64,
    pub file_count: u64,
    pub labels: u64,
    pub stored_labels: u64,
}
pub const KILN_POSTDATA_SHRINK: u32 = 1;
pub const KILN_POSTDATA_MOVE: u32 = 2;
pub const KILN_POSTDATA_REPAIR: u32 = 4;
pub const KILN_POSTDATA_CREATE_LINK_TARGETS: u32 = 8;
pub const KILN_POSTDATA_LABELS_ONLY: u32 = 16;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_postdata_options {
    pub struct_size: usize,
    pub directory: *const ::std::os::raw::c_char,
    pub node_id: *const u8,
    pub commitment_atx_id: *const u8,
    pub units: u64,
    pub labels_per_unit: u64,
    pub max_file_size: u64,
    pub scrypt_n: u64,
    pub first_file: u64,
    pub file_count: u64,
    pub contexts: *const *mut kiln_context,
    pub context_count: u64,
    pub max_chunk: u64,
    pub check: u32,
    pub flags: u32,
    pub control: *mut kiln_control,
    pub progress: ::std::option::Option<
        unsafe extern "C" fn(
            user_data: *mut ::std::os::raw::c_void,
            progress: *const kiln_postdata_progress,
        ),
    >,
    pub notice: ::std::option::Option<
        unsafe extern "C" fn(
            user_data: *mut ::std::os::raw::c_void,
            message: *const ::std::os::raw::c_char,
        ),
    >,
    pub user_data: *mut ::std::os::raw::c_void,
    pub starting: ::std::option::Option<
        unsafe extern "C" fn(
            user_data: *mut ::std::os::raw::c_void,
            outline: *const kiln_postdata_outline,
        ),
    >,
    pub file_finished: ::std::option::Option<
        unsafe extern "C" fn(
            user_data: *mut ::std::os::raw::c_void,
            file: u64,
            name: *const ::std::os::raw::c_char,
        ),
    >,
}
extern "C" {
    pub fn kiln_postdata_init(options: *const kiln_postdata_options) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_postdata_state {
    pub struct_size: usize,
    pub node_id: [u8; 32usize],
    pub has_metadata: u32,
    pub has_nonce: u32,
    pub commitment_atx_id: [u8; 32usize],
    pub units: u64,
    pub labels_per_unit: u64,
    pub max_file_size: u64,
    pub scrypt_n: u64,
    pub total_labels: u64,
    pub stored_labels: u64,
    pub total_files: u64,
    pub complete_files: u64,
    pub free_bytes: u64,
    pub nonce: u64,
    pub nonce_value: [u8; 16usize],
    pub has_job: u32,
    pub is_part: u32,
    pub part_first_file: u64,
    pub part_file_count: u64,
}
pub type kiln_postdata_file_callback = ::std::option::Option<
    unsafe extern "C" fn(
        user_data: *mut ::std::os::raw::c_void,
        file: u64,
        name: *const ::std::os::raw::c_char,
        bytes: u64,
        expected_bytes: u64,
    ),
>;
extern "C" {
    pub fn kiln_postdata_inspect(
        directory: *const ::std::os::raw::c_char,
        state: *mut kiln_postdata_state,
        each_file: kiln_postdata_file_callback,
        user_data: *mut ::std::os::raw::c_void,
    ) -> kiln_status;
}
pub type kiln_postdata_link_callback = ::std::option::Option<
    unsafe extern "C" fn(
        user_data: *mut ::std::os::raw::c_void,
        name: *const ::std::os::raw::c_char,
        target: *const ::std::os::raw::c_char,
    ),
>;
extern "C" {
    pub fn kiln_postdata_list_broken_links(
        directory: *const ::std::os::raw::c_char,
        each_link: kiln_postdata_link_callback,
        user_data: *mut ::std::os::raw::c_void,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_count_files(
        options: *const kiln_postdata_options,
        count: *mut u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_parse_id(text: *const ::std::os::raw::c_char, id: *mut u8) -> kiln_status;
}
pub const KILN_POSTDATA_MISSING_FILE: u32 = 0;
pub const KILN_POSTDATA_SHORT_FILE: u32 = 1;
pub const KILN_POSTDATA_LONG_FILE: u32 = 2;
pub const KILN_POSTDATA_WRONG_LABEL: u32 = 3;
pub const KILN_POSTDATA_UNREADABLE_FILE: u32 = 4;
pub const KILN_POSTDATA_EXTRA_FILE: u32 = 5;
pub const KILN_POSTDATA_BAD_NONCE: u32 = 6;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_postdata_finding {
    pub struct_size: usize,
    pub kind: u64,
    pub offset: u64,
    pub name: *const ::std::os::raw::c_char,
    pub message: *const ::std::os::raw::c_char,
    pub file: u64,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_postdata_sampling {
    pub struct_size: usize,
    pub percent: f64,
    pub seed: u64,
    pub finding: ::std::option::Option<
        unsafe extern "C" fn(
            user_data: *mut ::std::os::raw::c_void,
            finding: *const kiln_postdata_finding,
        ),
    >,
    pub user_data: *mut ::std::os::raw::c_void,
}
extern "C" {
    pub fn kiln_postdata_verify(
        options: *const kiln_postdata_options,
        sampling: *const kiln_postdata_sampling,
        labels_checked: *mut u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_recover_nonce(options: *const kiln_postdata_options) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_merge(
        options: *const kiln_postdata_options,
        parts: *const *const ::std::os::raw::c_char,
        part_count: u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_reset(options: *const kiln_postdata_options) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_postdata_job {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_postdata_job_create(
        options: *const kiln_postdata_options,
        team: u64,
        job: *mut *mut kiln_postdata_job,
        leads: *mut u32,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_job_destroy(job: *mut kiln_postdata_job);
}
extern "C" {
    pub fn kiln_postdata_job_check_space(job: *mut kiln_postdata_job) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_job_fill(job: *mut kiln_postdata_job, file: u64) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_job_offer_nonce(job: *mut kiln_postdata_job, nonce: u64) -> kiln_status;
}
extern "C" {
    pub fn kiln_postdata_job_search_nonce(job: *mut kiln_postdata_job) -> kiln_status;
}
pub type kiln_scan_refusal_callback = ::std::option::Option<
    unsafe extern "C" fn(
        user_data: *mut ::std::os::raw::c_void,
        pattern: u64,
        column: u64,
        reason: *const ::std::os::raw::c_char,
    ),
>;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_scan_patterns {
    pub struct_size: usize,
    pub texts: *const *const ::std::os::raw::c_char,
    pub sizes: *const u64,
    pub count: u64,
    pub refused: kiln_scan_refusal_callback,
    pub user_data: *mut ::std::os::raw::c_void,
    pub flags: u64,
    pub cache_dir: *const ::std::os::raw::c_char,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_scan_rules {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_scan_compile(
        patterns: *const kiln_scan_patterns,
        rules: *mut *mut kiln_scan_rules,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_rules_destroy(rules: *mut kiln_scan_rules);
}
extern "C" {
    pub fn kiln_scan_row_words(rules: *const kiln_scan_rules) -> u64;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_scan_session {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_scan_session_create(
        context: *mut kiln_context,
        rules: *const kiln_scan_rules,
        session: *mut *mut kiln_scan_session,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_session_destroy(session: *mut kiln_scan_session);
}
extern "C" {
    pub fn kiln_scan_session_get_provider(
        session: *mut kiln_scan_session,
        provider: *mut u32,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_scan_batch {
    pub struct_size: usize,
    pub haystack: *const ::std::os::raw::c_void,
    pub haystack_buffer: *mut kiln_buffer,
    pub haystack_offset: u64,
    pub haystack_size: u64,
    pub region_starts: *const u64,
    pub region_count: u64,
    pub presence: *mut u32,
    pub presence_words: u64,
    pub admitted: *mut u8,
    pub control: *mut kiln_control,
}
extern "C" {
    pub fn kiln_scan_run(
        session: *mut kiln_scan_session,
        batch: *const kiln_scan_batch,
        set_bits: *mut u64,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_scan_pair {
    pub region: u64,
    pub pattern: u64,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct kiln_scan_span {
    pub region: u64,
    pub pattern: u64,
    pub start: u64,
    pub end: u64,
}
pub type kiln_scan_pairs_callback = ::std::option::Option<
    unsafe extern "C" fn(
        user_data: *mut ::std::os::raw::c_void,
        pairs: *const kiln_scan_pair,
        count: u64,
    ) -> i32,
>;
pub type kiln_scan_spans_callback = ::std::option::Option<
    unsafe extern "C" fn(
        user_data: *mut ::std::os::raw::c_void,
        spans: *const kiln_scan_span,
        count: u64,
    ) -> i32,
>;
pub type kiln_scan_text_callback = ::std::option::Option<
    unsafe extern "C" fn(
        user_data: *mut ::std::os::raw::c_void,
        text: *const ::std::os::raw::c_char,
        size: u64,
    ) -> i32,
>;
extern "C" {
    pub fn kiln_scan_list(
        session: *mut kiln_scan_session,
        batch: *const kiln_scan_batch,
        report: kiln_scan_pairs_callback,
        user_data: *mut ::std::os::raw::c_void,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_find(
        session: *mut kiln_scan_session,
        batch: *const kiln_scan_batch,
        report: kiln_scan_spans_callback,
        user_data: *mut ::std::os::raw::c_void,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_scan_replacement {
    pub struct_size: usize,
    pub texts: *const *const ::std::os::raw::c_char,
    pub sizes: *const u64,
    pub count: u64,
    pub write: kiln_scan_text_callback,
    pub user_data: *mut ::std::os::raw::c_void,
}
extern "C" {
    pub fn kiln_scan_replace(
        session: *mut kiln_scan_session,
        batch: *const kiln_scan_batch,
        replacement: *const kiln_scan_replacement,
        new_starts: *mut u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_replace_spans(
        batch: *const kiln_scan_batch,
        spans: *const kiln_scan_span,
        count: u64,
        replacement: *const kiln_scan_replacement,
        new_starts: *mut u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_groups(
        session: *mut kiln_scan_session,
        pattern: u64,
        text: *const ::std::os::raw::c_void,
        size: u64,
        start: u64,
        report: kiln_scan_spans_callback,
        user_data: *mut ::std::os::raw::c_void,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_scan_stream {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_scan_stream_create(
        session: *mut kiln_scan_session,
        stream: *mut *mut kiln_scan_stream,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_stream_destroy(stream: *mut kiln_scan_stream);
}
extern "C" {
    pub fn kiln_scan_stream_write(
        stream: *mut kiln_scan_stream,
        piece: *const ::std::os::raw::c_void,
        size: u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_stream_move(
        stream: *mut kiln_scan_stream,
        session: *mut kiln_scan_session,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_stream_finish(
        stream: *mut kiln_scan_stream,
        presence: *mut u32,
        presence_words: u64,
    ) -> kiln_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct kiln_scan_finder {
    _unused: [u8; 0],
}
extern "C" {
    pub fn kiln_scan_finder_create(
        session: *mut kiln_scan_session,
        report: kiln_scan_spans_callback,
        user_data: *mut ::std::os::raw::c_void,
        replacement: *const kiln_scan_replacement,
        finder: *mut *mut kiln_scan_finder,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_finder_destroy(finder: *mut kiln_scan_finder);
}
extern "C" {
    pub fn kiln_scan_finder_write(
        finder: *mut kiln_scan_finder,
        piece: *const ::std::os::raw::c_void,
        size: u64,
        decided: *mut u64,
    ) -> kiln_status;
}
extern "C" {
    pub fn kiln_scan_finder_finish(finder: *mut kiln_scan_finder) -> kiln_status;
}
