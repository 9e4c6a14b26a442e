// A tool's flags. CLI11 takes 20 s to compile, so only command_line.cpp includes it.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace kiln::impl::tools {

// One flag of a CommandLine, which must outlive it.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option& Required();
  Option& Excludes(const Option& other);
  Option& MayLackValue();
  Option& SplitAtCommas();
  // For a list: the flag takes one word, and may be repeated.
  Option& OneWordEach();
  Option& Hidden();

  [[nodiscard]] bool was_given() const;

 private:
  CLI::Option* option_;
};

// A program's command line, or that of one of its commands. Parse fills the options' targets.
// `names` are such as "-o,--output", and `placeholder` stands for the value in the help.
class CommandLine {
 public:
  CommandLine(const char* program, const char* description);

  // A program that has commands must be given exactly one.
  CommandLine AddCommand(const std::string& name, const char* help);

  Option AddFlag(const char* names, bool& target, const char* help);
  // `names` such as "--level{3}" give the value that the flag has without an equals sign.
  Option AddFlag(const char* names, std::string& target, const char* help);
  Option Add(const char* names, const char* placeholder, std::string& target, const char* help);
  Option Add(const char* names, const char* placeholder, std::vector<std::string>& target,
             const char* help);
  // The text goes through `parse(name, text)`. CLI11's own conversions wrap negative numbers, and
  // read a leading zero as octal.
  Option Add(const char* names, const char* placeholder, auto& target, auto parse,
             const char* help) {
    const auto store = [parse, &target](std::string_view name, const std::string& text) {
      target = parse(name, text);
    };
    return AddStoring(names, placeholder, store, help);
  }

  void SetFooter(const char* text);
  // Otherwise a flag that is added later may be given only once.
  void TakeLastOfRepeats();
  // Accepts words that no option takes. Paths returns them.
  void AllowPaths();
  // Any other flag refuses an empty word.
  void AllowEmptyValue(const char* flag) { may_be_empty_.emplace(flag); }

  // Returns false when the user asked for help or the version, which has been printed.
  [[nodiscard]] bool Parse(int argc, char** argv);

  [[nodiscard]] std::vector<std::string> command_names() const;
  [[nodiscard]] std::string given_command() const;
  [[nodiscard]] std::vector<std::string> Paths() const;
  // Tells whether all of them come after "--".
  [[nodiscard]] bool AreAllPathsMarked() const;

 private:
  using Store = std::function<void(std::string_view name, const std::string& text)>;

  explicit CommandLine(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  Option AddStoring(const char* names, const char* placeholder, const Store& store,
                    const char* help);

  std::shared_ptr<CLI::App> app_;
  std::set<std::string, std::less<>> may_be_empty_;
};

}  // namespace kiln::impl::tools
