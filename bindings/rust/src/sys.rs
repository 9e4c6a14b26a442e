//! The part of the C API that this crate calls. Kiln's headers document it.
//!
//! `Default` gives a struct of zeros with its `struct_size` set, as the API expects.
#![allow(missing_docs, non_camel_case_types)]
use std::os::raw::{c_char, c_void};

#[macro_use]
mod declare;
#[cfg(test)]
mod against_headers;

opaque_types! {
    kiln_context,
    kiln_buffer,
    kiln_control,
    CUstream_st,
    kiln_optimizer,
    kiln_scan_rules,
    kiln_scan_session,
    kiln_scan_stream,
}

constants! {
    KILN_OK: i32 = 0;
    KILN_ERROR_INVALID_ARGUMENT: i32 = 1;
    KILN_ERROR_UNKNOWN_PROVIDER: i32 = 2;
    KILN_ERROR_OUT_OF_MEMORY: i32 = 3;
    KILN_ERROR_BUILD: i32 = 4;
    KILN_ERROR_DEVICE: i32 = 5;
    KILN_ERROR_CANCELLED: i32 = 6;
    KILN_ERROR_IO: i32 = 7;
    KILN_ERROR_MISMATCH: i32 = 8;
    KILN_ERROR_DAMAGED: i32 = 9;
    KILN_ERROR_BUSY: i32 = 10;
    KILN_ERROR_NOT_FINITE: i32 = 12;
    KILN_ERROR_DRIVER_CRASH: i32 = 13;
    KILN_API_HOST: u32 = 0;
    KILN_API_CUDA: u32 = 2;
    KILN_TYPE_GPU: u32 = 1;
    KILN_POST_SEARCH_FIRST: u32 = 1;
    KILN_POST_SEARCH_SMALLEST: u32 = 2;
    KILN_FLOAT32: u32 = 0;
    KILN_FLOAT16: u32 = 1;
    KILN_BFLOAT16: u32 = 2;
    KILN_NORM_L2: u32 = 0;
    KILN_NORM_L1: u32 = 1;
    KILN_NORM_INFINITY: u32 = 2;
    KILN_NONFINITE_PROPAGATE: u32 = 0;
    KILN_NONFINITE_ERROR: u32 = 1;
    KILN_NONFINITE_SKIP: u32 = 2;
    KILN_CHIP_CONVERT: u32 = 0;
    KILN_CHIP_BASE_ALU: u32 = 1;
    KILN_CHIP_EXT_ALU: u32 = 2;
    KILN_CHIP_SELECT: u32 = 3;
    KILN_CHIP_LINEAR_LAYER: u32 = 4;
    KILN_CHIP_SBOX: u32 = 5;
    KILN_CHIP_PREFIX_SUM_CHECKS: u32 = 6;
    KILN_CHIP_POSEIDON2_WIDE: u32 = 7;
    KILN_CHIP_GLOBAL: u32 = 8;
    KILN_TRACE_PREPROCESSED: u32 = 0;
    KILN_TRACE_MAIN: u32 = 1;
    KILN_SCAN_UTF8: u64 = 1;
    KILN_SCAN_SKIP_REFUSED: u64 = 2;
}

structs! {
    kiln_provider_info {
        struct_size: usize,
        id: u32,
        api: u32,
        r#type: u32,
        compute_units: u32,
        is_default: u32,
        has_cuda: u32,
        memory_bytes: u64,
        max_allocation_bytes: u64,
        name: *const c_char,
        vendor: *const c_char,
        platform: *const c_char,
        driver: *const c_char,
        uuid: *const c_char,
        pci_address: *const c_char,
        has_exact_floats: u32,
        reserved: u32,
        board: *const c_char,
    }
    kiln_context_options {
        struct_size: usize,
        memory_limit: u64,
        variant: *const c_char,
        cache_dir: *const c_char,
        log: Option<unsafe extern "C" fn(*mut c_void, i32, *const c_char)>,
        log_user_data: *mut c_void,
    }
    kiln_post_request {
        struct_size: usize,
        id: [u8; 32],
        salt: [u8; 32],
        n: u64,
        labels: *mut u8,
        labels_size: u64,
        label_bits: u32,
        search: u32,
        difficulty: [u8; 32],
        check: u32,
        max_batch: u32,
        control: *mut kiln_control,
        progress: Option<unsafe extern "C" fn(*mut c_void, u64, u64)>,
        user_data: *mut c_void,
    }
    kiln_post_result {
        struct_size: usize,
        computed: u64,
        found: u64,
        position: u64,
        hash: [u8; 32],
    }
    kiln_postdata_progress {
        struct_size: usize,
        phase: u64,
        labels_done: u64,
        labels_total: u64,
        labels_per_second: f64,
        seconds_left: f64,
        file: u64,
    }
    kiln_postdata_outline {
        struct_size: usize,
        node_id: *const u8,
        commitment_atx_id: *const u8,
        units: u64,
        total_files: u64,
        first_file: u64,
        file_count: u64,
        labels: u64,
        stored_labels: u64,
    }
    kiln_postdata_options {
        struct_size: usize,
        directory: *const c_char,
        node_id: *const u8,
        commitment_atx_id: *const u8,
        units: u64,
        labels_per_unit: u64,
        max_file_size: u64,
        scrypt_n: u64,
        first_file: u64,
        file_count: u64,
        contexts: *const *mut kiln_context,
        context_count: u64,
        max_chunk: u64,
        check: u32,
        flags: u32,
        control: *mut kiln_control,
        progress: Option<unsafe extern "C" fn(*mut c_void, *const kiln_postdata_progress)>,
        notice: Option<unsafe extern "C" fn(*mut c_void, *const c_char)>,
        user_data: *mut c_void,
        starting: Option<unsafe extern "C" fn(*mut c_void, *const kiln_postdata_outline)>,
        file_finished: Option<unsafe extern "C" fn(*mut c_void, u64, *const c_char)>,
    }
    kiln_postdata_state {
        struct_size: usize,
        node_id: [u8; 32],
        has_metadata: u32,
        has_nonce: u32,
        commitment_atx_id: [u8; 32],
        units: u64,
        labels_per_unit: u64,
        max_file_size: u64,
        scrypt_n: u64,
        total_labels: u64,
        stored_labels: u64,
        total_files: u64,
        complete_files: u64,
        free_bytes: u64,
        nonce: u64,
        nonce_value: [u8; 16],
        has_job: u32,
        is_part: u32,
        part_first_file: u64,
        part_file_count: u64,
    }
    kiln_postdata_finding {
        struct_size: usize,
        kind: u64,
        offset: u64,
        name: *const c_char,
        message: *const c_char,
        file: u64,
    }
    kiln_postdata_sampling {
        struct_size: usize,
        percent: f64,
        seed: u64,
        finding: Option<unsafe extern "C" fn(*mut c_void, *const kiln_postdata_finding)>,
        user_data: *mut c_void,
    }
    kiln_optim_array {
        buffer: *mut kiln_buffer,
        offset: u64,
        count: u64,
        r#type: u32,
        reserved: u32,
    }
    kiln_optim_tensor {
        struct_size: usize,
        p: kiln_optim_array,
        g: kiln_optim_array,
        m: kiln_optim_array,
        v: kiln_optim_array,
        max_v: kiln_optim_array,
        p_copy: kiln_optim_array,
        group: u64,
    }
    kiln_optim_group {
        struct_size: usize,
        lr: f64,
        beta1: f64,
        beta2: f64,
        eps: f64,
        weight_decay: f64,
        maximize: u32,
        reserved: u32,
    }
    kiln_optim_clipping {
        struct_size: usize,
        max_norm: f64,
        grad_scale: f64,
        norm: u32,
        on_nonfinite: u32,
    }
    kiln_optim_state {
        struct_size: usize,
        steps: u64,
        skipped_steps: u64,
        norm: f64,
        was_skipped: u32,
        reserved: u32,
    }
    kiln_scan_patterns {
        struct_size: usize,
        texts: *const *const c_char,
        sizes: *const u64,
        count: u64,
        refused: Option<unsafe extern "C" fn(*mut c_void, u64, u64, *const c_char)>,
        user_data: *mut c_void,
        flags: u64,
        cache_dir: *const c_char,
    }
    kiln_scan_batch {
        struct_size: usize,
        haystack: *const c_void,
        haystack_buffer: *mut kiln_buffer,
        haystack_offset: u64,
        haystack_size: u64,
        region_starts: *const u64,
        region_count: u64,
        presence: *mut u32,
        presence_words: u64,
        admitted: *mut u8,
    }
    kiln_trace_global_summary {
        digest: [u32; 14],
        bins: [u32; 320],
    }
    kiln_trace_request {
        struct_size: usize,
        chip: u32,
        trace: u32,
        count: u64,
        fixed_height: u64,
        has_fixed_height: u32,
        check: u32,
        records: *const c_void,
        records_buffer: *mut kiln_buffer,
        records_offset: u64,
        output: *mut u32,
        output_words: u64,
        output_buffer: *mut kiln_buffer,
        output_offset: u64,
        summary: *mut kiln_trace_global_summary,
        summary_buffer: *mut kiln_buffer,
        summary_offset: u64,
    }
    kiln_trace_shape {
        struct_size: usize,
        width: u64,
        height: u64,
        record_bytes: u64,
    }
}

functions! {
    fn kiln_last_error() -> *const c_char;
    fn kiln_provider_count() -> u32;
    fn kiln_provider_default() -> u32;
    fn kiln_context_create_by_name(
        names: *const c_char,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> i32;
    fn kiln_context_get_provider(context: *mut kiln_context, provider: *mut u32) -> i32;
    fn kiln_provider_get(id: u32, info: *mut kiln_provider_info) -> i32;
    fn kiln_context_create(
        provider: u32,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> i32;
    fn kiln_context_create_on_host(
        threads: Option<unsafe extern "C" fn(*mut c_void, Option<unsafe extern "C" fn(*mut c_void)>, *mut c_void)>,
        user_data: *mut c_void,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> i32;
    fn kiln_context_destroy(context: *mut kiln_context);
    fn kiln_context_finish(context: *mut kiln_context) -> i32;
    fn kiln_self_test(context: *mut kiln_context) -> i32;
    fn kiln_buffer_create(
        context: *mut kiln_context,
        size: u64,
        buffer: *mut *mut kiln_buffer,
    ) -> i32;
    fn kiln_buffer_destroy(buffer: *mut kiln_buffer);
    fn kiln_buffer_write(
        buffer: *mut kiln_buffer,
        offset: u64,
        source: *const c_void,
        size: u64,
    ) -> i32;
    fn kiln_buffer_read(
        buffer: *mut kiln_buffer,
        offset: u64,
        destination: *mut c_void,
        size: u64,
    ) -> i32;
    fn kiln_control_create(control: *mut *mut kiln_control) -> i32;
    fn kiln_control_destroy(control: *mut kiln_control);
    fn kiln_control_cancel(control: *mut kiln_control);
    fn kiln_control_pause(control: *mut kiln_control);
    fn kiln_control_resume(control: *mut kiln_control);
    fn kiln_context_create_on_stream(
        stream: *mut CUstream_st,
        options: *const kiln_context_options,
        context: *mut *mut kiln_context,
    ) -> i32;
    fn kiln_buffer_wrap_cuda(
        context: *mut kiln_context,
        device_pointer: *mut c_void,
        size: u64,
        read_only: u32,
        release: Option<unsafe extern "C" fn(*mut c_void)>,
        user_data: *mut c_void,
        buffer: *mut *mut kiln_buffer,
    ) -> i32;
    fn kiln_post_range(
        context: *mut kiln_context,
        request: *const kiln_post_request,
        first: u64,
        last: u64,
        result: *mut kiln_post_result,
    ) -> i32;
    fn kiln_post_list(
        context: *mut kiln_context,
        request: *const kiln_post_request,
        positions: *const u64,
        count: u64,
        result: *mut kiln_post_result,
    ) -> i32;
    fn kiln_postdata_init(options: *const kiln_postdata_options) -> i32;
    fn kiln_postdata_inspect(
        directory: *const c_char,
        state: *mut kiln_postdata_state,
        each_file: Option<unsafe extern "C" fn(*mut c_void, u64, *const c_char, u64, u64)>,
        user_data: *mut c_void,
    ) -> i32;
    fn kiln_postdata_verify(
        options: *const kiln_postdata_options,
        sampling: *const kiln_postdata_sampling,
        labels_checked: *mut u64,
    ) -> i32;
    fn kiln_optim_clip(
        context: *mut kiln_context,
        gradients: *const kiln_optim_array,
        count: u64,
        clipping: *const kiln_optim_clipping,
        norm: *mut f64,
    ) -> i32;
    fn kiln_optim_create_resting(
        context: *mut kiln_context,
        tensors: *const kiln_optim_tensor,
        count: u64,
        optimizer: *mut *mut kiln_optimizer,
    ) -> i32;
    fn kiln_optim_destroy(optimizer: *mut kiln_optimizer);
    fn kiln_optim_set_gradients(
        optimizer: *mut kiln_optimizer,
        gradients: *const kiln_optim_array,
        count: u64,
    ) -> i32;
    fn kiln_optim_step(
        optimizer: *mut kiln_optimizer,
        groups: *const kiln_optim_group,
        group_count: u64,
        clipping: *const kiln_optim_clipping,
    ) -> i32;
    fn kiln_optim_get_state(optimizer: *mut kiln_optimizer, state: *mut kiln_optim_state) -> i32;
    fn kiln_optim_get_tensor_steps(
        optimizer: *mut kiln_optimizer,
        steps: *mut u64,
        count: u64,
    ) -> i32;
    fn kiln_optim_set_tensor_steps(
        optimizer: *mut kiln_optimizer,
        steps: *const u64,
        count: u64,
    ) -> i32;
    fn kiln_scan_compile(patterns: *const kiln_scan_patterns, rules: *mut *mut kiln_scan_rules) -> i32;
    fn kiln_scan_rules_destroy(rules: *mut kiln_scan_rules);
    fn kiln_scan_row_words(rules: *const kiln_scan_rules) -> u64;
    fn kiln_scan_session_create(
        context: *mut kiln_context,
        rules: *const kiln_scan_rules,
        session: *mut *mut kiln_scan_session,
    ) -> i32;
    fn kiln_scan_session_destroy(session: *mut kiln_scan_session);
    fn kiln_scan_run(
        session: *mut kiln_scan_session,
        batch: *const kiln_scan_batch,
        set_bits: *mut u64,
    ) -> i32;
    fn kiln_scan_stream_create(session: *mut kiln_scan_session, stream: *mut *mut kiln_scan_stream) -> i32;
    fn kiln_scan_stream_destroy(stream: *mut kiln_scan_stream);
    fn kiln_scan_stream_write(
        stream: *mut kiln_scan_stream,
        piece: *const c_void,
        size: u64,
    ) -> i32;
    fn kiln_scan_stream_finish(
        stream: *mut kiln_scan_stream,
        presence: *mut u32,
        presence_words: u64,
    ) -> i32;
    fn kiln_trace_get_shape(request: *const kiln_trace_request, shape: *mut kiln_trace_shape) -> i32;
    fn kiln_trace_generate(
        context: *mut kiln_context,
        request: *const kiln_trace_request,
        shape: *mut kiln_trace_shape,
    ) -> i32;
}
