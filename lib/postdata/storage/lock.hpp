#pragma once

#include <functional>
#include <memory>

#include "core/control.hpp"
#include "core/os/file.hpp"

namespace kiln::impl::postdata {

// Admits one job to a directory, or the members of one team. Others get KILN_ERROR_BUSY.
class DirectoryLock {
 public:
  // A `team` of 0 is a job on its own. The first member keeps the others waiting until it admits
  // them, so that they find the directory prepared.
  DirectoryLock(const Place& directory, const Ownership& ownership, uint64_t team,
                const Control& control);
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock();

  // Whether a job is in the directory. It changes nothing.
  static bool IsHeld(const Place& directory);

  [[nodiscard]] bool leads() const { return leads_; }
  // A lock is not intact once its file has been removed, since another job may then enter.
  [[nodiscard]] bool is_intact() const { return file_->IsStillAtPath(); }
  void AdmitTeam();

  // Runs `update` while no other member updates the metadata. Calls may nest.
  void Exclusively(const std::function<void()>& update);

 private:
  bool TryEnter(const Ownership& ownership, uint64_t team, const Control& control);

  Place place_;
  std::unique_ptr<File> file_;
  bool leads_ = false;
  bool shared_ = false;
};

}  // namespace kiln::impl::postdata
