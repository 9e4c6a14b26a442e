#include <cstdio>
#include <kiln/kiln.hpp>

int main() {
  const kiln::Context context;  // The best GPU, or else the CPU.
  const kiln::post::Generator generator(context, {.n = 8192});
  for (int byte : generator.Labels(0, 3)) std::printf("%02x", byte);
}
