#include "core/text.hpp"
#include "common/os/process.hpp"
#include "core/os/system.hpp"
#include "kiln_secrets/report/report.hpp"

namespace kiln::impl::tools {
namespace {

// A terminal's codes.
constexpr int kBold = 1;
constexpr int kRed = 31;
constexpr int kYellow = 33;
constexpr int kCyan = 36;

// Returns at most the last `most` bytes, beginning at the start of a character.
std::string Tail(std::string_view text, size_t most) {
  if (text.size() <= most) return Printable(text);
  text.remove_prefix(text.size() - most);
  while (!text.empty() && IsContinuationByte(text.front())) text.remove_prefix(1);
  return "..." + Printable(text);
}

std::string Head(std::string_view text, size_t most) {
  if (text.size() <= most) return Printable(text);
  while (most > 0 && IsContinuationByte(text[most])) --most;
  return Printable(text.substr(0, most)) + "...";
}

// A reader who looks at the line would not see the match there.
std::string Decoding(const Entry& finding) {
  std::string names;
  for (const std::string& name : finding.EncodingNames())
    names += (names.empty() ? "" : " and ") + name;
  return names.empty() ? "" : " (decoded from " + names + ")";
}

class TextPrinter : public Report {
 public:
  TextPrinter(std::FILE* file, bool may_have_colour)
      : Report(file),
        has_colour_(may_have_colour && IsTerminal(file) && Environment("NO_COLOR").empty() &&
                    Environment("TERM") != "dumb") {}

  void Add(const Entry& finding) override {
    const std::string place = fmt::format("{}:{}:{}", Printable(ShownPath(*finding.origin)),
                                          finding.start.line, finding.start.column);
    const std::string commit = finding.origin->commit_hash();
    fmt::print(file_, "{}: {}: {}{}{}\n", Painted(place, kBold),
               Painted(Printable(finding.rule->id), kYellow), Excerpt(finding), Decoding(finding),
               commit.empty() ? "" : Painted(" (commit " + commit + ")", kCyan));
  }

 private:
  [[nodiscard]] std::string Painted(const std::string& text, int code) const {
    return has_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  }

  // Returns the secret and some of the match around it. The rest of the line is left out, since it
  // may hold other secrets.
  [[nodiscard]] std::string Excerpt(const Entry& finding) const {
    constexpr size_t kMostAround = 60;
    constexpr size_t kMostOfSecret = 200;
    const std::string_view match = finding.match;
    const size_t start = match.rfind(finding.secret);
    if (finding.secret.empty() || start == std::string::npos) return Head(match, kMostOfSecret);
    return Tail(match.substr(0, start), kMostAround) +
           Painted(Head(finding.secret, kMostOfSecret), kRed) +
           Head(match.substr(start + finding.secret.size()), kMostAround);
  }

  bool has_colour_;
};

}  // namespace

std::unique_ptr<Report> TextReport(std::FILE* file, bool may_have_colour) {
  return std::make_unique<TextPrinter>(file, may_have_colour);
}

}  // namespace kiln::impl::tools
