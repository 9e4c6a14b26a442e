/* Sharing your own CUDA stream and memory with Kiln. This header needs none of CUDA's: the stream's
 * type is both CUstream and cudaStream_t. */
#ifndef KILN_CUDA_H
#define KILN_CUDA_H

#include "kiln/kiln.h"

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

/* A context on the stream's device, whose work on buffers goes into that stream, in order with
 * yours. NULL is the default stream of the thread's current CUDA context. The stream must outlive
 * the context and every handle made from it, and must not be under capture during a call. */
KILN_API kiln_status kiln_context_create_on_stream(struct CUstream_st* stream,
                                                   const kiln_context_options* options,
                                                   kiln_context** context);

/* A buffer that stands for `size` bytes at `device_pointer`, which may point into an allocation.
 * The context must work through CUDA. The other arguments are those of kiln_buffer_wrap_host. */
KILN_API kiln_status kiln_buffer_wrap_cuda(kiln_context* context, void* device_pointer,
                                           uint64_t size, uint32_t read_only,
                                           kiln_release_callback release, void* user_data,
                                           kiln_buffer** buffer);

/* The other way round: Kiln's own stream and memory, for your kernels on that stream. They are lent
 * for as long as their owner lives. */
KILN_API kiln_status kiln_context_get_stream(kiln_context* context, struct CUstream_st** stream);
KILN_API kiln_status kiln_buffer_get_cuda(kiln_buffer* buffer, void** device_pointer);

#ifdef __cplusplus
}
#endif

#endif
