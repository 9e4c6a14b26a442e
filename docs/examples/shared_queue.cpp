// Our kernel decodes text on the device, and Kiln scans it there: one queue, one buffer, no copy.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_CL_1_2_DEFAULT_BUILD  // The default is OpenCL C 2.0, which many drivers lack.
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <array>
#include <iostream>
#include <kiln/kiln.hpp>

int main() try {
  const cl::Context device(CL_DEVICE_TYPE_DEFAULT);
  cl::CommandQueue queue(device);
  std::string text = "opuijoh!ifsfqbttxpse!>!ivoufs3";  // Each byte is one too high.
  const cl::Buffer memory(queue, text.begin(), text.end(), /*readOnly=*/false);
  const cl::Program program(
      device, "kernel void decode(global char* text) { text[get_global_id(0)] -= 1; }", true);
  cl::KernelFunctor<cl::Buffer>(program, "decode")({queue, cl::NDRange(text.size())}, memory);

  const std::array<std::string_view, 1> patterns{R"(password\s*=)"};
  const kiln::UniqueScanRules rules = kiln::CompileRules(patterns);
  const kiln::UniqueContext context = kiln::MakeContextOnQueue(queue());
  const kiln::UniqueBuffer buffer = kiln::WrapBuffer(context.get(), memory());
  const kiln::UniqueScanSession session = kiln::MakeScanSession(context.get(), rules.get());

  const std::array<uint64_t, 2> starts{0, 12};
  std::array<uint32_t, 2> presence{};
  auto batch = kiln::Sized<kiln_scan_batch>();
  batch.haystack_buffer = buffer.get();
  batch.haystack_size = text.size();
  batch.region_starts = starts.data();
  batch.region_count = starts.size();
  batch.presence = presence.data();
  batch.presence_words = presence.size();
  kiln::Check(kiln_scan_run(session.get(), &batch, nullptr));

  kiln::ReadBuffer(buffer.get(), std::span(text));
  std::cout << text.substr(0, 12) << ": " << presence[0] << '\n'
            << text.substr(12) << ": " << presence[1] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
