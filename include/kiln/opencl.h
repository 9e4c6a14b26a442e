/* Sharing your own OpenCL queue and memory with Kiln. This header needs none of OpenCL's: the two
 * pointer types are cl_command_queue and cl_mem. */
#ifndef KILN_OPENCL_H
#define KILN_OPENCL_H

#include "kiln/kiln.h"

#ifdef __cplusplus
extern "C" {
#endif

struct _cl_command_queue;
struct _cl_mem;

/* A context on the queue's device, whose work on buffers goes into that queue, in order with yours.
 * The queue must be in-order. Kiln retains it until the context is destroyed. */
KILN_API kiln_status kiln_context_create_on_queue(struct _cl_command_queue* queue,
                                                  const kiln_context_options* options,
                                                  kiln_context** context);

/* A buffer that stands for `memory`, a buffer or sub-buffer in the cl_context of the context's
 * queue. Kiln retains it, and leaves its contents as they are. */
KILN_API kiln_status kiln_buffer_wrap(kiln_context* context, struct _cl_mem* memory,
                                      kiln_buffer** buffer);

/* The other way round: Kiln's own objects, for your kernels. They are lent for as long as their
 * owner lives, unless you retain them. On a GPU, the memory may be a sub-buffer. */
KILN_API kiln_status kiln_context_get_queue(kiln_context* context,
                                            struct _cl_command_queue** queue);
KILN_API kiln_status kiln_buffer_get_mem(kiln_buffer* buffer, struct _cl_mem** memory);

#ifdef __cplusplus
}
#endif

#endif
