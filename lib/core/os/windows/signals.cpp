#include "core/os/signals.hpp"

namespace kiln::impl {

// Windows keeps a list of handlers, so a driver's do not replace the program's.
struct KeptSignalHandlers::Handlers {};

KeptSignalHandlers::KeptSignalHandlers() = default;

KeptSignalHandlers::~KeptSignalHandlers() = default;

}  // namespace kiln::impl
