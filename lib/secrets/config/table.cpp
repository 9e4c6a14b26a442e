#include "secrets/config/table.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>

#include "core/error.hpp"

namespace kiln::impl::secrets {

void Warnings::Add(const std::string& file, uint64_t line, const std::string& reason) {
  const auto [entry, is_new] = indexes_.emplace(std::pair(file, reason), all_.size());
  if (is_new) {
    all_.push_back({.text = fmt::format("{}: {}", AtLine(file, line), reason)});
  } else {
    ++all_[entry->second].repeats;
  }
}

std::vector<std::string> Warnings::Texts() const {
  std::vector<std::string> texts;
  texts.reserve(all_.size());
  for (const auto& [text, repeats] : all_) {
    texts.push_back(repeats == 0 ? text : fmt::format("{}; likewise in {} more", text, repeats));
  }
  return texts;
}

const toml::node* Table::Find(std::string_view key) const {
  return ValueOf(*table_, key, file()).node();
}

uint64_t Table::LineOf(std::string_view key) const {
  const toml::node* const value = Find(key);
  return (value != nullptr ? value : table_)->source().begin.line;
}

void Table::Warn(std::string_view key, const std::string& reason) const {
  warnings_->Add(file(), LineOf(key), reason);
}

void Table::RejectKey(std::string_view key, std::string_view reason) const {
  Reject(file(), LineOf(key), fmt::format("{} {}", key, reason));
}

std::vector<const toml::node*> Table::Items(std::string_view key) const {
  const toml::node* const value = Find(key);
  if (value == nullptr) return {};
  if (!value->is_array()) return {value};
  std::vector<const toml::node*> items;
  for (const toml::node& item : *value->as_array()) items.push_back(&item);
  return items;
}

std::string Table::AsString(const toml::node& value, std::string_view key) const {
  if (value.is_string()) return value.as_string()->get();
  if (value.is_integer()) return std::to_string(value.as_integer()->get());
  if (value.is_floating_point()) return fmt::format("{}", value.as_floating_point()->get());
  if (value.is_boolean()) return value.as_boolean()->get() ? "true" : "false";
  RejectKey(key, "has a list, a table or a date in place of a plain value");
}

std::string Table::String(std::string_view key) const {
  const toml::node* const value = Find(key);
  return value != nullptr ? AsString(*value, key) : "";
}

std::vector<std::string> Table::Strings(std::string_view key) const {
  std::vector<std::string> strings;
  for (const toml::node* const item : Items(key)) {
    strings.push_back(AsString(*item, key));
    if (item == Find(key) && strings.back().find(',') != std::string::npos) {
      RejectKey(key, "could be one item, or several between commas; write it as a list in [ ]");
    }
  }
  return strings;
}

bool Table::Flag(std::string_view key) const {
  const std::string word = Lower(String(key));
  if (word == "true" || word == "1") return true;
  if (word.empty() || word == "false" || word == "0") return false;
  RejectKey(key, "must be true or false");
}

double Table::Real(std::string_view key) const {
  const std::string text = String(key);
  char* stop = nullptr;
  const double number = std::strtod(text.c_str(), &stop);
  if (*stop != '\0' || !std::isfinite(number))
    RejectKey(key, "must be a number such as 3.5, not " + Quote(text));
  return number;
}

std::optional<uint64_t> Table::Count(std::string_view key) const {
  if (!Has(key)) return std::nullopt;
  const std::string text = String(key);
  const std::string_view digits = Trim(text);
  const char* const end = std::to_address(digits.end());
  int64_t count = -1;
  if (std::from_chars(std::to_address(digits.begin()), end, count).ptr != end || count < 0) {
    RejectKey(key, "must be a whole number from 0, not " + Quote(text));
  }
  return count;
}

std::vector<Table> Table::Tables(std::string_view key) const {
  std::vector<Table> tables;
  for (const toml::node* const item : Items(key)) {
    if (!item->is_table()) RejectKey(key, "must hold tables");
    tables.emplace_back(*item->as_table(), file(), *warnings_);
  }
  return tables;
}

void Table::WarnOfOtherKeys(std::string_view known) const {
  const std::string all = fmt::format(" {},", Lower(known));
  for (const auto& [key, value] : *table_) {
    if (all.find(fmt::format(" {},", Lower(key))) != std::string::npos) continue;
    warnings_->Add(file(), value.source().begin.line,
                   fmt::format("the key {} is ignored; this table may have {}", Quote(key), known));
  }
}

}  // namespace kiln::impl::secrets
