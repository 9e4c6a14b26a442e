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

  const auto context = kiln::Context::OnQueue(queue());
  const auto buffer = kiln::Buffer<char>::Wrap(context, memory(), text.size());
  const kiln::scan::Session session(context, kiln::scan::Rules({R"(password\s*=)"}));
  const std::array<uint64_t, 2> starts{0, 12};
  const auto matches = session.Scan(buffer, starts);

  buffer.ReadInto(text);
  for (const auto [region, pattern] : matches) {
    std::cout << "pattern " << pattern << " is in: " << text.substr(starts.at(region)) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
