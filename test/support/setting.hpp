#pragma once

#include <cstdlib>

namespace kiln::test {

// An environment variable that is set for as long as this lives.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) { Set(value); }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { Set(""); }

 private:
  void Set(const char* value) const {
#ifdef _WIN32
    _putenv_s(name_, value);
#else
    if (*value != '\0') {
      setenv(name_, value, 1);
    } else {
      unsetenv(name_);
    }
#endif
  }

  const char* name_;
};

}  // namespace kiln::test
