#pragma once

#include <map>
#include <vector>

#include "reading/toml.hpp"

namespace kiln::impl::secrets {

// Collects a config's warnings. One that recurs in a file is given once, with a count.
class Warnings {
 public:
  void Add(const std::string& file, uint64_t line, const std::string& reason);
  [[nodiscard]] std::vector<std::string> Texts() const;

 private:
  struct Warning {
    std::string text;
    uint64_t repeats = 0;
  };

  std::vector<Warning> all_;
  std::map<std::pair<std::string, std::string>, size_t> indexes_;  // By file and reason.
};

// A table of a config, with gitleaks' leniency: keys have any case, a number or a flag may be in
// quotes, and one item may stand for a list. An absent key gives an empty value.
class Table {
 public:
  Table(const toml::table& table, const std::string& file, Warnings& warnings)
      : table_(&table), file_(&file), warnings_(&warnings) {}

  [[nodiscard]] const std::string& file() const { return *file_; }
  // Returns the line of the key's value, or else that of the table.
  [[nodiscard]] uint64_t LineOf(std::string_view key = {}) const;

  [[nodiscard]] bool Has(std::string_view key) const { return Find(key) != nullptr; }
  [[nodiscard]] std::string String(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> Strings(std::string_view key) const;
  [[nodiscard]] bool Flag(std::string_view key) const;
  [[nodiscard]] double Real(std::string_view key) const;
  [[nodiscard]] std::optional<uint64_t> Count(std::string_view key) const;
  [[nodiscard]] std::vector<Table> Tables(std::string_view key) const;

  void Warn(std::string_view key, const std::string& reason) const;
  // `known` has commas and spaces between the keys.
  void WarnOfOtherKeys(std::string_view known) const;
  [[noreturn]] void RejectKey(std::string_view key, std::string_view reason) const;

 private:
  [[nodiscard]] const toml::node* Find(std::string_view key) const;
  [[nodiscard]] std::vector<const toml::node*> Items(std::string_view key) const;
  [[nodiscard]] std::string AsString(const toml::node& value, std::string_view key) const;

  const toml::table* table_;
  const std::string* file_;
  Warnings* warnings_;
};

}  // namespace kiln::impl::secrets
