// Build step: `embed INPUT OUTPUT.cpp [DEPFILE]` defines kiln::impl::embedded::<INPUT's stem> as
// its bytes. In a .cl file, each #include "name" is replaced by that file, once, since drivers see
// no files. A file that the build has made is looked for beside OUTPUT.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>
#include <string>

namespace {

using std::filesystem::path;

std::string Contents(const path& file) {
  const std::ifstream input(file, std::ios::binary);
  if (!input) throw std::runtime_error("cannot read " + file.string());
  std::ostringstream contents;
  contents << input.rdbuf();
  return contents.str();
}

// #line keeps the names and numbers in a driver's log true.
std::string WithIncludes(const path& file, const path& made_folder, std::set<path>& seen) {
  if (!seen.insert(file).second) return "";
  const auto line_directive = [&](int number) {
    return "#line " + std::to_string(number) + " \"" + file.filename().string() + "\"\n";
  };
  const std::string include = "#include \"";
  std::istringstream lines(Contents(file));
  std::string source = line_directive(1);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.starts_with(include)) {
      const std::string name = line.substr(include.size(), line.rfind('"') - include.size());
      const path beside = (file.parent_path() / name).lexically_normal();
      source += WithIncludes(exists(beside) ? beside : made_folder / name, made_folder, seen);
      source += line_directive(number + 1);
    } else {
      source += (line == "#pragma once" ? "" : line) + "\n";
    }
  }
  return source;
}

// Writes the output, and returns the files that the input included.
std::set<path> Embed(const path& input, const path& output) {
  std::set<path> seen;
  const std::string bytes = input.extension() == ".cl"
                                ? WithIncludes(input, output.parent_path(), seen)
                                : Contents(input);
  std::ofstream out(output);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  const std::string name = input.stem().string();
  out << "#include <string_view>\nalignas(16) static const unsigned char " << name
      << "_bytes[] = {";
  for (size_t i = 0; i < bytes.size(); ++i) {
    out << (i % 32 == 0 ? "\n" : "") << int{static_cast<unsigned char>(bytes[i])} << ',';
  }
  out << "};\nnamespace kiln::impl::embedded {\nextern const std::string_view " << name
      << "{reinterpret_cast<const char*>(" << name << "_bytes), sizeof " << name << "_bytes};\n}\n";
  out.close();
  return seen;
}

void WriteDependencies(const path& depfile, const path& output, const std::set<path>& files) {
  const auto escaped = [](const path& file) {
    std::string text;
    for (const char c : file.generic_string()) text += c == ' ' ? "\\ " : std::string(1, c);
    return text;
  };
  std::ofstream out(depfile);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out << escaped(output) << ':';
  for (const path& file : files) out << ' ' << escaped(file);
  out << '\n';
  out.close();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3 && argc != 4) throw std::runtime_error("usage: embed INPUT OUTPUT.cpp [DEPFILE]");
    const std::set<path> included = Embed(argv[1], argv[2]);
    if (argc == 4) WriteDependencies(argv[3], argv[2], included);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "embed: " << error.what() << '\n';
    return 1;
  }
}
