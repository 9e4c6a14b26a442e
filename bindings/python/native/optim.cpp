// AdamW and clipping, on dense tensors that the caller keeps alive.
#include "tensors.hpp"

namespace kiln::python {
namespace {

// A group is lr, beta1, beta2, eps, weight_decay and maximize.
using GroupValues = std::tuple<double, double, double, double, double, bool>;
// A clipping is max_norm, grad_scale and a KILN_NORM_*.
using ClippingValues = std::tuple<double, double, uint32_t>;

template <typename Element>
optim::Array WrapAs(const Device& device, uintptr_t address, uint64_t count) {
  auto* const elements = std::bit_cast<Element*>(address);
  return device.is_cuda ? Buffer<Element>::WrapCuda(device.context, elements, count)
                        : Buffer<Element>::WrapHost(device.context, {elements, count});
}

optim::Array Wrap(const Device& device, const Memory& memory) {
  const auto [address, count, type] = memory;
  if (count == 0) return {};
  if (type == KILN_FLOAT16) return WrapAs<optim::Float16>(device, address, count);
  if (type == KILN_BFLOAT16) return WrapAs<optim::Bfloat16>(device, address, count);
  return WrapAs<float>(device, address, count);
}

std::vector<optim::Array> WrapAll(const Device& device, const std::vector<Memory>& memories) {
  std::vector<optim::Array> arrays;
  arrays.reserve(memories.size());
  for (const Memory& memory : memories) arrays.push_back(Wrap(device, memory));
  return arrays;
}

std::vector<Memory> MemoriesOf(const TensorReader& reader, const nb::list& tensors) {
  std::vector<Memory> memories;
  for (const nb::handle tensor : tensors) memories.push_back(reader.MemoryOf(tensor));
  return memories;
}

// Each of `tensors` is a list of p, m, v, max_v and p_copy. The last two may be None.
optim::Optimizer Bind(const Device& device, const TensorReader& reader,
                      const std::vector<nb::list>& tensors, const std::vector<uint64_t>& groups) {
  std::vector<std::vector<Memory>> memories;
  memories.reserve(tensors.size());
  for (const nb::list& tensor : tensors) memories.push_back(MemoriesOf(reader, tensor));

  const nb::gil_scoped_release released;
  std::vector<optim::Tensor> wrapped;
  for (size_t i = 0; i < memories.size(); ++i) {
    const std::vector<optim::Array> arrays = WrapAll(device, memories[i]);
    wrapped.push_back({.p = arrays.at(0),
                       .g = {},
                       .m = arrays.at(1),
                       .v = arrays.at(2),
                       .max_v = arrays.at(3),
                       .p_copy = arrays.at(4),
                       .group = groups.at(i)});
  }
  return optim::Optimizer::Resting(device.context, wrapped);
}

optim::Clipping ToClipping(const ClippingValues& values) {
  const auto [max_norm, grad_scale, norm] = values;
  return {
      .max_norm = max_norm, .grad_scale = grad_scale, .norm = static_cast<optim::NormKind>(norm)};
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

  // On a card the step is queued in the caller's stream. Elsewhere it has ended on return.
  void Step(const nb::list& gradients, const Flat<const uint64_t>& steps_so_far,
            const std::vector<GroupValues>& values,
            const std::optional<ClippingValues>& clipping) const {
    const std::vector<Memory> memories = MemoriesOf(reader_, gradients);
    const nb::gil_scoped_release released;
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
    optimizer_.SetGradients(WrapAll(device_, memories));
    optimizer_.SetTensorSteps(SpanOf(steps_so_far));
    optimizer_.StepGroups(groups, clipping ? std::optional(ToClipping(*clipping)) : std::nullopt);
    if (!device_.is_cuda) device_.context.Finish();
  }

  [[nodiscard]] double Norm() const { return optimizer_.State().norm; }

 private:
  Device device_;
  TensorReader reader_;
  optim::Optimizer optimizer_;
  std::vector<Layout> layouts_;
};

double ClipInPlace(const Device& device, const TensorReader& reader, const nb::list& gradients,
                   const ClippingValues& values, bool fails_if_nonfinite) {
  const std::vector<Memory> memories = MemoriesOf(reader, gradients);
  const nb::gil_scoped_release released;
  optim::Clipping clipping = ToClipping(values);
  if (fails_if_nonfinite) clipping.on_nonfinite = optim::OnNonfinite::kThrow;
  return optim::Gradients(device.context, WrapAll(device, memories)).Clip(clipping);
}

}  // namespace

void DefineOptim(nb::module_& module) {
  nb::class_<TensorReader>(module, "TensorReader")
      .def(nb::init<nb::type_object, nb::object>())
      .def("fingerprint", &TensorReader::Fingerprint);
  nb::class_<BoundOptimizer>(module, "Optimizer")
      .def(nb::init<const Device&, const TensorReader&, const std::vector<nb::list>&,
                    const std::vector<uint64_t>&>())
      .def("misfits", &BoundOptimizer::Misfits)
      .def("step", &BoundOptimizer::Step, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("norm", &BoundOptimizer::Norm, WithoutGil());
  module.def("clip", ClipInPlace);
}

}  // namespace kiln::python
