#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace kiln::impl {

// A program that links code built with -ffast-math flushes denormals, and its threads inherit that.
class DefaultFloatModes {
 public:
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;

#ifdef __x86_64__
  // MinGW's fesetenv would reach only the x87.
  DefaultFloatModes() { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultFloatModes() { _mm_setcsr(callers_); }

 private:
  unsigned callers_ = _mm_getcsr();
#else
  DefaultFloatModes() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatModes() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
#endif
};

}  // namespace kiln::impl
