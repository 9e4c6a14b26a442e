#include "common/command_line.hpp"

#include <CLI/CLI.hpp>
#include <span>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kiln::impl::tools {
namespace {

// An unset shell variable gives an empty word. Taken for an absent flag, it could widen what is
// deleted. CLI11 would even take the word after "--flag=" for the value.
void RefuseEmptyWords(std::span<char*> words,
                      const std::set<std::string, std::less<>>& may_be_empty) {
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view before = words[i - 1];
    if (word == "--") return;
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is empty", Printable(word.substr(0, word.size() - 1)));
    }
    if (!word.empty() || may_be_empty.contains(before)) continue;
    if (before.starts_with('-') && before.find('=') == std::string_view::npos) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is empty, or is followed by an empty path",
           Printable(before));
    }
    Fail(KILN_ERROR_INVALID_ARGUMENT, "a path is empty");
  }
}

}  // namespace

Option& Option::Required() {
  option_->required();
  return *this;
}

Option& Option::Excludes(const Option& other) {
  option_->excludes(other.option_);
  return *this;
}

Option& Option::MayLackValue() {
  option_->expected(0, 1);
  return *this;
}

Option& Option::SplitAtCommas() {
  option_->delimiter(',');
  return *this;
}

Option& Option::OneWordEach() {
  option_->allow_extra_args(false)->take_all();
  return *this;
}

Option& Option::Hidden() {
  option_->group("");
  return *this;
}

bool Option::was_given() const { return option_->count() != 0; }

CommandLine::CommandLine(const char* program, const char* description)
    : app_(std::make_shared<CLI::App>(description, program)) {}

CommandLine CommandLine::AddCommand(const std::string& name, const char* help) {
  app_->require_subcommand(1);
  return CommandLine(app_->get_subcommand_ptr(app_->add_subcommand(name, help)));
}

Option CommandLine::AddFlag(const char* names, bool& target, const char* help) {
  return Option(app_->add_flag(names, target, help));
}

Option CommandLine::AddFlag(const char* names, std::string& target, const char* help) {
  return Option(app_->add_flag(names, target, help));
}

Option CommandLine::Add(const char* names, const char* placeholder, std::string& target,
                        const char* help) {
  return Option(app_->add_option(names, target, help)->type_name(placeholder));
}

Option CommandLine::Add(const char* names, const char* placeholder,
                        std::vector<std::string>& target, const char* help) {
  return Option(app_->add_option(names, target, help)->type_name(placeholder));
}

Option CommandLine::AddStoring(const char* names, const char* placeholder, const Store& store,
                               const char* help) {
  CLI::Option* const option = app_->add_option(names, CLI::callback_t(), help);
  option->each([option, store](const std::string& text) { store(option->get_name(), text); });
  return Option(option->type_name(placeholder));
}

void CommandLine::SetFooter(const char* text) { app_->footer(text); }

void CommandLine::TakeLastOfRepeats() { app_->option_defaults()->take_last(); }

// Paths are not an option of their own, because CLI11 would read a name such as [a,b] as a list.
void CommandLine::AllowPaths() { app_->allow_extras(); }

bool CommandLine::Parse(int argc, char** argv) {
  RefuseEmptyWords({argv, static_cast<size_t>(argc)}, may_be_empty_);
  app_->set_version_flag("--version", kiln_version());
  try {
    app_->parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{}; see --help", Printable(error.what()));
  }
}

std::vector<std::string> CommandLine::command_names() const {
  std::vector<std::string> names;
  for (const CLI::App* command : app_->get_subcommands({})) names.push_back(command->get_name());
  return names;
}

std::string CommandLine::given_command() const { return app_->get_subcommands().at(0)->get_name(); }

bool CommandLine::AreAllPathsMarked() const {
  const std::vector<std::string> words = app_->remaining();
  return !words.empty() && words.front() == "--";
}

std::vector<std::string> CommandLine::Paths() const {
  std::vector<std::string> paths;
  bool only_paths = false;
  for (const std::string& word : app_->remaining()) {
    if (word == "--" && !only_paths) {
      only_paths = true;
      continue;
    }
    if (!only_paths && word.size() > 1 && word[0] == '-') {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "there is no option {}; see --help", Quote(word));
    }
    paths.push_back(word);
  }
  return paths;
}

}  // namespace kiln::impl::tools
