#include "core/text.hpp"
#include "common/os/process.hpp"
#include "core/os/system.hpp"
#include "kiln_secrets/locate/repaired.hpp"
#include "kiln_secrets/report/report.hpp"

namespace kiln::impl::tools::secrets {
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

class TextPrinter : public Report {
 public:
  void Add(const Finding& finding) override {
    const std::string place = fmt::format("{}:{}:{}", Printable(ShownPath(*finding.origin)),
                                          finding.start.line, finding.start.column);
    const std::string commit = finding.commit();
    fmt::print("{}: {}: {}{}\n", Painted(place, kBold),
               Painted(Printable(finding.rule->id), kYellow), Excerpt(finding),
               commit.empty() ? "" : Painted(" (commit " + commit + ")", kCyan));
  }

  void Finish(bool /*is_complete*/) override {}

 private:
  [[nodiscard]] std::string Painted(const std::string& text, int code) const {
    return has_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  }

  // Returns the secret and some of the match around it. The rest of the line is left out, since it
  // may hold other secrets.
  [[nodiscard]] std::string Excerpt(const Finding& finding) const {
    constexpr size_t kMostAround = 60;
    constexpr size_t kMostOfSecret = 200;
    const std::string_view match = finding.match;
    const size_t start = match.find(finding.secret);
    if (finding.secret.empty() || start == std::string::npos) return Head(match, kMostOfSecret);
    return Tail(match.substr(0, start), kMostAround) +
           Painted(Head(finding.secret, kMostOfSecret), kRed) +
           Head(match.substr(start + finding.secret.size()), kMostAround);
  }

  bool has_colour_ =
      IsTerminal(stdout) && Environment("NO_COLOR").empty() && Environment("TERM") != "dumb";
};

}  // namespace

std::unique_ptr<Report> TextReport() { return std::make_unique<TextPrinter>(); }

}  // namespace kiln::impl::tools::secrets
