#pragma once

namespace kiln::impl {

// Keeps the machine from going to sleep while it lives. Only Windows offers this without a further
// library. Destroy it on the thread that made it.
class StayAwake {
 public:
  StayAwake() { Set(true); }
  StayAwake(const StayAwake&) = delete;
  StayAwake& operator=(const StayAwake&) = delete;
  ~StayAwake() { Set(false); }

 private:
  static void Set(bool is_needed);
};

}  // namespace kiln::impl
