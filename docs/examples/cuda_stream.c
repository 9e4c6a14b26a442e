/* Our own CUDA work fills a gradient, and Kiln clips it: one stream, one allocation, no copy. With
 * CUDA's runtime API, pass a cudaStream_t and a pointer from cudaMalloc in the same way. */
#include <cuda.h>
#include <kiln/cuda.h>
#include <kiln/optim.h>
#include <stdio.h>
#include <stdlib.h>

static void check_cuda(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  fprintf(stderr, "CUDA error %d\n", (int)result);
  exit(1);
}

static void check(kiln_status status) {
  if (status == KILN_OK) return;
  fprintf(stderr, "%s\n", kiln_last_error());
  exit(1);
}

/* Kiln calls this once no queued work uses the memory. */
static void release(void* memory) { check_cuda(cuMemFree(*(CUdeviceptr*)memory)); }

int main(void) {
  float gradient[] = {3, 4};
  CUcontext card = NULL;
  CUstream stream = NULL;
  CUdeviceptr memory = 0;
  check_cuda(cuInit(0));
  check_cuda(cuDevicePrimaryCtxRetain(&card, 0));
  check_cuda(cuCtxPushCurrent(card));
  check_cuda(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check_cuda(cuMemAlloc(&memory, sizeof gradient));
  check_cuda(cuMemcpyHtoDAsync(memory, gradient, sizeof gradient, stream));

  kiln_context* context = NULL;
  kiln_buffer* buffer = NULL;
  check(kiln_context_create_on_stream(stream, NULL, &context));
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver API gives addresses as numbers. */
  void* pointer = (void*)(uintptr_t)memory;
  check(kiln_buffer_wrap_cuda(context, pointer, sizeof gradient, 0, release, &memory, &buffer));
  const kiln_optim_array array = {buffer, 0, 2, KILN_FLOAT32, 0};
  const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  check(kiln_optim_clip(context, &array, 1, &clipping, NULL)); /* Queued; it does not wait. */

  check_cuda(cuMemcpyDtoHAsync(gradient, memory, sizeof gradient, stream));
  check(kiln_context_finish(context)); /* Waits for the stream, and reports a faulty device. */
  printf("%.2f %.2f\n", gradient[0], gradient[1]);

  kiln_buffer_destroy(buffer);
  kiln_context_destroy(context);
  check_cuda(cuStreamDestroy(stream));
  return 0;
}
