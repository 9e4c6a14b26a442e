#include "kiln_secrets/report/redactor.hpp"

#include <cmath>

#include "core/parallel.hpp"

namespace kiln::impl::tools {
namespace {

using secrets::Origin;

void AppendString(secrets::Spool& spool, std::string_view text) {
  spool.AppendValue(uint64_t{text.size()});
  spool.Append(text);
}

// Reads back a spool's values and strings.
class Cursor {
 public:
  explicit Cursor(secrets::Spool&& spool) : text_(std::move(spool).Finish()) {}

  [[nodiscard]] bool at_end() const { return offset_ == text_.size(); }

  template <typename Plain>
  Plain Value() {
    Plain value{};
    secrets::CopyValues(text_, offset_, std::span<Plain>(&value, 1));
    offset_ += sizeof value;
    return value;
  }

  std::string String() {
    std::string text(Value<uint64_t>(), '\0');
    text_.Copy(offset_, text);
    offset_ += text.size();
    return text;
  }

 private:
  secrets::Text text_;
  uint64_t offset_ = 0;
};

}  // namespace

secrets::Mask& Redactor::MaskOf(const std::string& text) {
  return masks_.try_emplace(text, text).first->second;
}

void Redactor::Conceal(std::string_view secret) {
  if (!secret.empty()) AppendString(secrets_, secret);
}

void Redactor::Hold(const Entry& entry) {
  if (origins_.empty() || origins_.back() != entry.origin) {
    const Origin& origin = *origins_.emplace_back(entry.origin);
    for (const std::string& text : {origin.path, origin.path_in_folder(), origin.link})
      MaskOf(text);
    if (origin.commit) {
      MaskOf(origin.commit->author);
      MaskOf(origin.commit->email);
      if (!masks_.contains(origin.commit->message))
        MaskOf(origin.commit->message).HideTokenLikeWords();
    }
  }
  const std::string match = entry.is_of_path() ? "" : RedactedMatch(entry);
  MaskOf(match);
  entries_.AppendValue(Held{.facts = entry, .origin = origins_.size() - 1});
  AppendString(entries_, match);
  AppendString(entries_, entry.digest);
  AppendString(entries_, salt_ ? entry.credential() : "");
}

// A part of the secrets at a time is looked for in all texts.
void Redactor::HideSecrets() {
  for (Cursor cursor(std::move(secrets_)); !cursor.at_end();) {
    secrets::SecretSet some;
    while (!cursor.at_end() && some.bytes() < 4 * kMiB) some.Add(cursor.String());
    for (auto& [text, mask] : masks_) mask.Hide(some);
  }
}

std::shared_ptr<const Origin> Redactor::Redacted(const Origin& origin) {
  Origin redacted{.path = MaskOf(origin.path).Shown(),
                  .link = MaskOf(origin.link).Shown(),
                  .is_message = origin.is_message};
  if (origin.commit) {
    secrets::Commit commit = *origin.commit;
    for (std::string* text : {&commit.author, &commit.email, &commit.message})
      *text = MaskOf(*text).Shown();
    redacted.commit = std::make_shared<const secrets::Commit>(std::move(commit));
  }
  return std::make_shared<const Origin>(std::move(redacted));
}

void Redactor::AddHashes(std::span<Entry> entries) {
  if (!salt_) return;
  const auto is_slow = [](const Entry& entry) { return secrets::IsGuessable(entry.secret); };
  std::vector<std::pair<const std::string, std::string>*> missing;
  for (const Entry& entry : entries) {
    if (!is_slow(entry)) continue;
    const auto [slot, is_new] = slow_hashes_.try_emplace(entry.secret);
    if (is_new) missing.push_back(&*slot);
  }
  // Each slow hash takes memory, so only a few run at once.
  constexpr size_t kMostAtOnce = 16;
  ParallelFor(missing.size(), DivideUp(missing.size() + 1, kMostAtOnce),
              [&](uint64_t i) { missing[i]->second = salt_->HashOf(missing[i]->first); });
  for (Entry& entry : entries) {
    entry.secret_hash = is_slow(entry) ? slow_hashes_[entry.secret] : salt_->HashOf(entry.secret);
  }
}

void Redactor::Release(const std::function<void(Entry&)>& take, Coverage& coverage) && {
  for (const std::string& error : coverage.errors) MaskOf(error);
  HideSecrets();
  for (std::string& error : coverage.errors) error = MaskOf(error).Shown();

  std::vector<std::string> paths_in_folder;
  for (std::shared_ptr<const Origin>& origin : origins_) {
    paths_in_folder.push_back(MaskOf(origin->path_in_folder()).Shown());
    origin = Redacted(*origin);
  }
  for (Cursor cursor(std::move(entries_)); !cursor.at_end();) {
    std::vector<Entry> some;
    while (!cursor.at_end() && some.size() < 1024) {
      const auto held = cursor.Value<Held>();
      Entry& entry = some.emplace_back(Entry{{held.facts, origins_[held.origin]}});
      entry.match = MaskOf(cursor.String()).Shown();
      entry.digest = cursor.String();
      entry.secret = cursor.String();
      entry.path_in_folder = paths_in_folder[held.origin];
    }
    AddHashes(some);
    for (Entry& entry : some) {
      entry.secret = entry.is_of_path() ? "" : secrets::kRedacted;
      // The exact entropy of a weak password would rule out most guesses, without any hash.
      if (entry.digest.empty()) entry.entropy = std::round(entry.entropy);
      take(entry);
    }
  }
}

}  // namespace kiln::impl::tools
