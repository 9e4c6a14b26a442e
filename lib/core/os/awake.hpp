#pragma once

namespace kiln::impl {

// While it lives, the machine does not go to sleep for lack of a user. Only Windows offers this
// without a further library. Destroy it on the thread that made it.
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
