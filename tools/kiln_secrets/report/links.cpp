#include "kiln_secrets/report/links.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "common/tool.hpp"

namespace kiln::impl::tools {

struct Links::Platform {
  std::string_view name;
  std::string_view host;
  const char* file;   // It takes the commit and the path.
  const char* line;   // It takes the first line.
  const char* lines;  // It takes the last line, if that is another.
};

std::string PercentEncoded(std::string_view path, std::string_view plain) {
  std::string encoded;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = std::isalnum(byte) != 0 || plain.find(c) != std::string::npos;
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

Links::Links(const Repository& repository, const std::string& platform) {
  static constexpr auto kPlatforms = std::to_array<Platform>({
      {"github", "github.com", "/blob/{}/{}", "#L{}", "-L{}"},
      {"gitlab", "gitlab.com", "/blob/{}/{}", "#L{}", "-{}"},
      {"gitea", "gitea.com", "/src/commit/{}/{}", "#L{}", "-L{}"},
      {"gitea", "codeberg.org", "/src/commit/{}/{}", "#L{}", "-L{}"},
      {"bitbucket", "bitbucket.org", "/src/{}/{}", "#lines-{}", ":{}"},
      {"azuredevops", "dev.azure.com", "/commit/{}?path=/{}", "&line={}", "&lineEnd={}"},
  });
  const std::string name = Lower(platform) == "unknown" ? "" : Lower(platform);
  if (name == "none") return;
  if (!name.empty() && std::ranges::count(kPlatforms, name, &Platform::name) == 0)
    Fail(KILN_ERROR_INVALID_ARGUMENT, "--platform is {}; see --help", Quote(platform));

  // This leaves out what stands before an @, which is often a token.
  static const RE2 kUrl(R"((?:(\w+)://)?(?:.*@)?([\w.-]+)(:\d+)?[:/]([^@?#]+?)(?:\.git)?/?)");
  std::string scheme, host, port, path;
  const std::string url = repository.Ask({"config", "--get", "remote.origin.url"}).value_or("");
  if (!RE2::FullMatch(url, kUrl, &scheme, &host, &port, &path)) return;
  const auto* const found = std::ranges::find_if(kPlatforms, [&](const Platform& known) {
    return name.empty() ? known.host == Lower(host) : known.name == name;
  });
  if (found == kPlatforms.end()) return;
  platform_ = found;
  site_ = scheme.starts_with("http") ? fmt::format("{}://{}{}/{}", scheme, host, port, path)
                                     : fmt::format("https://{}/{}", host, path);
}

std::string Links::To(const secrets::Finding& finding) const {
  const secrets::Origin& origin = *finding.origin;
  if (platform_ == nullptr || !origin.commit || origin.is_message) return "";
  const std::string outer = origin.path.substr(0, origin.path.find('!'));
  std::string url = site_ + fmt::format(fmt::runtime(platform_->file), origin.commit->hash,
                                        PercentEncoded(outer));
  if (outer != origin.path || finding.is_of_path()) return url;
  url += fmt::format(fmt::runtime(platform_->line), finding.start.line);
  if (finding.end.line == finding.start.line) return url;
  return url + fmt::format(fmt::runtime(platform_->lines), finding.end.line);
}

}  // namespace kiln::impl::tools
