// AdamW and clipping, on dense tensors that the caller keeps alive. On a card the work is queued in
// the caller's stream. Elsewhere it has ended on return.
#include "tensors.hpp"

namespace kiln::python {
namespace {

// A group is lr, beta1, beta2, eps, weight_decay and maximize.
using GroupValues = std::tuple<double, double, double, double, double, bool>;
// A clipping is max_norm, a KILN_NORM_*, a KILN_NONFINITE_*, and a list of whole_norm, loss_scale,
// overflowed and norm_out, of which any may be None.
using ClippingValues = std::tuple<double, uint32_t, uint32_t, nb::list>;

Buffer<std::byte> Wrap(const Device& device, uintptr_t begin, uintptr_t end) {
  auto* const bytes = std::bit_cast<std::byte*>(begin);
  if (device.reach != Device::Reach::kCuda) {
    return Buffer<std::byte>::WrapHost(device.context, {bytes, end - begin});
  }
  // PyTorch reuses memory only in the stream's order. With an owner, letting go does not wait.
  return Buffer<std::byte>::WrapCuda(device.context, bytes, end - begin, std::make_shared<int>());
}

// Each buffer costs calls of the driver. So one spans all of the memories, unless an OpenCL driver
// would then have to map what lies between them.
std::vector<optim::Array> WrapAll(const Device& device, const std::vector<Memory>& memories) {
  uintptr_t begin = UINTPTR_MAX;
  uintptr_t end = 0;
  for (const Memory& memory : memories) {
    if (memory.count == 0) continue;
    if (memory.address % memory.element_bytes() != 0) {
      throw Failure(KILN_ERROR_INVALID_ARGUMENT,
                    "a tensor's address is no multiple of its elements' size");
    }
    begin = std::min(begin, memory.address / sizeof(float) * sizeof(float));
    end = std::max(end, memory.end());
  }
  std::optional<Buffer<std::byte>> span;
  if (begin < end && device.reach != Device::Reach::kThroughDriver) span = Wrap(device, begin, end);

  std::vector<optim::Array> arrays;
  arrays.reserve(memories.size());
  for (const Memory& memory : memories) {
    if (memory.count == 0) {
      arrays.emplace_back();
    } else if (span) {
      arrays.emplace_back(*span, (memory.address - begin) / memory.element_bytes(), memory.count,
                          memory.type);
    } else {
      arrays.emplace_back(Wrap(device, memory.address, memory.end()), 0, memory.count, memory.type);
    }
  }
  return arrays;
}

void AddMemories(const TensorReader& reader, const nb::list& tensors,
                 std::vector<Memory>& memories) {
  for (const nb::handle tensor : tensors) memories.push_back(reader.MemoryOf(tensor));
}

// The gradients and the clipping of one call.
class Call {
 public:
  Call(const TensorReader& reader, const nb::list& gradients,
       const std::optional<ClippingValues>& values) {
    memories_.reserve(gradients.size() + 4);
    AddMemories(reader, gradients, memories_);
    if (!values) return;
    const auto& [max_norm, norm, on_nonfinite, signals] = *values;
    AddMemories(reader, signals, memories_);
    clipping_ = {.max_norm = max_norm,
                 .norm = static_cast<optim::NormKind>(norm),
                 .on_nonfinite = static_cast<optim::OnNonfinite>(on_nonfinite)};
  }

  // Calls work(gradients, clipping) without the GIL.
  void Run(const Device& device, const auto& work) const {
    const nb::gil_scoped_release released;
    std::vector<optim::Array> arrays = WrapAll(device, memories_);
    std::optional<optim::Clipping> clipping = clipping_;
    if (clipping) {
      for (optim::Array* signal : {&clipping->norm_out, &clipping->overflowed,
                                   &clipping->loss_scale, &clipping->whole_norm}) {
        *signal = std::move(arrays.back());
        arrays.pop_back();
      }
    }
    work(std::move(arrays), clipping);
    if (device.reach != Device::Reach::kCuda) device.context.Finish();
  }

 private:
  std::vector<Memory> memories_;
  std::optional<optim::Clipping> clipping_;
};

// Each of `tensors` is a list of p, m, v, max_v, master, scales and step. Absent ones are None.
optim::Optimizer Bind(const Device& device, const TensorReader& reader,
                      const std::vector<nb::list>& tensors, const std::vector<uint64_t>& groups) {
  constexpr size_t kArrays = 7;
  std::vector<Memory> memories;
  for (const nb::list& tensor : tensors) AddMemories(reader, tensor, memories);

  const nb::gil_scoped_release released;
  const std::vector<optim::Array> arrays = WrapAll(device, memories);
  std::vector<optim::Tensor> wrapped;
  for (size_t i = 0; i < groups.size(); ++i) {
    const auto own = std::span(arrays).subspan(i * kArrays, kArrays);
    wrapped.push_back({.p = own[0],
                       .g = {},
                       .m = own[1],
                       .v = own[2],
                       .max_v = own[3],
                       .group = groups[i],
                       .master = own[4],
                       .scales = own[5],
                       .step = own[6]});
  }
  return optim::Optimizer::Resting(device.context, wrapped);
}

class BoundOptimizer {
 public:
  BoundOptimizer(const Device& device, const TensorReader& reader,
                 const std::vector<nb::list>& tensors, const std::vector<uint64_t>& groups)
      : device_(device),
        reader_(reader),
        optimizer_(Bind(device, reader, tensors, groups)),
        layouts_(tensors.size()) {
    for (size_t i = 0; i < tensors.size(); ++i) reader.ReadLayout(tensors[i][0], layouts_[i]);
  }

  // Returns the indexes of the gradients that are not laid out as their parameters are.
  [[nodiscard]] std::vector<size_t> Misfits(const nb::list& gradients) const {
    std::vector<size_t> misfits;
    Layout layout;
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (gradients[i].is_none()) continue;
      if (!reader_.ReadLayout(gradients[i], layout) || layout != layouts_.at(i))
        misfits.push_back(i);
    }
    return misfits;
  }

  void Step(const nb::list& gradients, const std::vector<GroupValues>& values,
            const std::optional<ClippingValues>& clipping) const {
    std::vector<optim::Group> groups;
    groups.reserve(values.size());
    for (const auto& [lr, beta1, beta2, eps, weight_decay, maximize] : values) {
      groups.push_back({.lr = lr,
                        .beta1 = beta1,
                        .beta2 = beta2,
                        .eps = eps,
                        .weight_decay = weight_decay,
                        .maximize = maximize});
    }
    Call(reader_, gradients, clipping).Run(device_, [&](const auto& arrays, const auto& wrapped) {
      optimizer_.SetGradients(arrays);
      optimizer_.StepGroups(groups, wrapped);
    });
  }

 private:
  Device device_;
  TensorReader reader_;
  optim::Optimizer optimizer_;
  std::vector<Layout> layouts_;
};

void Clip(const Device& device, const TensorReader& reader, const nb::list& gradients,
          const ClippingValues& values) {
  Call(reader, gradients, values).Run(device, [&](auto arrays, const auto& clipping) {
    optim::Gradients(device.context, std::move(arrays)).QueueClip(*clipping);
  });
}

// Of the clipping, only the kind of norm and norm_out count.
void Measure(const Device& device, const TensorReader& reader, const nb::list& gradients,
             const ClippingValues& values) {
  Call(reader, gradients, values).Run(device, [&](auto arrays, const auto& clipping) {
    optim::Gradients(device.context, std::move(arrays)).Measure(clipping->norm_out, clipping->norm);
  });
}

}  // namespace

void DefineOptim(nb::module_& module) {
  nb::class_<TensorReader>(module, "TensorReader")
      .def(nb::init<nb::type_object, nb::type_object, nb::object>())
      .def("fingerprints", &TensorReader::Fingerprints);
  nb::class_<BoundOptimizer>(module, "Optimizer")
      .def(nb::init<const Device&, const TensorReader&, const std::vector<nb::list>&,
                    const std::vector<uint64_t>&>())
      .def("misfits", &BoundOptimizer::Misfits)
      .def("step", &BoundOptimizer::Step, nb::arg(), nb::arg(), nb::arg().none());
  module.def("clip", Clip);
  module.def("measure", Measure);
}

}  // namespace kiln::python
