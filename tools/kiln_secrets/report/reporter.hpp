#pragma once

#include "kiln_secrets/arguments.hpp"
#include "kiln_secrets/report/links.hpp"
#include "kiln_secrets/report/redactor.hpp"

namespace kiln::impl::tools {

// Takes findings to the reports that the command line asks for, by way of the redactor.
class Reporter {
 public:
  // `repository` is null outside git.
  Reporter(const Arguments& arguments, const secrets::Config& config, const Repository* repository);

  // Every finding that a run makes must come here, even if it is not reported.
  void Conceal(const secrets::Finding& finding);
  void Add(secrets::Finding finding);
  // This redacts the coverage's texts too.
  void Finish(Coverage& coverage);

 private:
  void Write(Entry& entry);

  std::string file_name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<std::unique_ptr<Report>> reports_;
  Links links_;
  std::optional<Redactor> redactor_;
};

}  // namespace kiln::impl::tools
