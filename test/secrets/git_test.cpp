// Which findings of a repository kiln-secrets reports, and at which commits.
#include <fstream>

#include "secrets/tool.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_FIXTURE_TEST_SUITE(secrets_git, SecretsRepository)

BOOST_AUTO_TEST_CASE(only_what_is_staged_counts) {
  WriteFile("in/a", "tok_aaaa1111\none\ntwo\n");
  BOOST_TEST(Staged() == "a:token:1 tok_aaaa1111\n");
  WriteFile("in/deleted", "tok_dddd4444\n");
  Commit();
  BOOST_TEST(Scan({"--staged", "in"}).status == 0);

  fs::remove("in/deleted");
  WriteFile("in/a", "tok_aaaa1111\n++ b/other\n@@ -1 +9 @@\ntwo\ndiff\ntok_bbbb2222");
  WriteFile("in/binary", std::string("\0\ntok_cccc3333\n", 15));
  WriteFile("in/utf16", AsciiInUtf16("\ntok_eeee5555\n"));
  const std::string expected =
      "a:token:6 tok_bbbb2222\nbinary:token:2 tok_cccc3333\nutf16:token:2 tok_eeee5555\n";
  BOOST_TEST(Staged() == expected);
  WriteFile("in/a", "tok_ffff6666");
  BOOST_TEST(Found({"--staged", "in"}) == expected);
}

BOOST_AUTO_TEST_CASE(a_last_line_keeps_its_ending) {
  WriteFile("rules.toml", "[[rules]]\nid = 'end'\nregex = 'key$'");
  WriteFile("in/with", "key\n");
  WriteFile("in/without", "key");
  BOOST_TEST(Staged() == "without:end:1 key\n");
}

BOOST_AUTO_TEST_CASE(any_name_survives) {
  const Words names{" space ", "\"quote\\", "-", "b/b", "new\nline", "tab\t", "é", "\xff"};
  std::string expected;
  for (const std::string& name : names) {
    WriteFile("in/" + name, "tok_aaaa1111\n");
    expected += (name == "\xff" ? "\ufffd" : name) + ":token:1 tok_aaaa1111\n";
  }
  BOOST_TEST(Staged() == expected);
  Git({"config", "core.quotePath", "false"});
  BOOST_TEST(Staged() == expected);
}

BOOST_AUTO_TEST_CASE(the_users_settings_change_nothing) {
  const std::string lines = "tok_aaaa1111\n1\n2\n\n4\n5\n6\n7\n8\n9\n";
  WriteFile("in/old", lines);
  WriteFile("in/folder/other", "text\n");
  Commit();
  fs::remove("in/old");
  WriteFile("in/new", "tok_bbbb2222\n" + lines + "tok_cccc3333\n");
  const std::string added = "new:token:1 tok_bbbb2222\nnew:token:12 tok_cccc3333\n";
  BOOST_TEST(Staged() == added);

  std::ofstream("in/.git/config", std::ios::app) << R"(
      [color]
      ui = always
      [diff]
      noprefix = true
      mnemonicPrefix = true
      renames = false
      relative = true
      context = 9
      interHunkContext = 20
      suppressBlankEmpty = true
      external = false
      orderFile = absent
      [diff "hidden"]
      textconv = true
      binary = true
      [log]
      showRoot = false
      showSignature = true
      [format]
      pretty = oneline
      [i18n]
      logOutputEncoding = UTF-16)";
  WriteFile("in/.git/info/attributes", "* diff=hidden\n");
  BOOST_TEST(Found({"--staged", "in/folder"}) == added);
  const Exit with_context = Bare({"-c", "rules.toml", "--staged", "in"}, {"GIT_DIFF_OPTS=-u9"});
  BOOST_TEST(with_context.out == "new:1:1: token: REDACTED\nnew:12:1: token: REDACTED\n");
  Commit();
  BOOST_TEST(Found({"--git", "in"}) == added + "old:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(history_covers_all_branches_or_a_range) {
  WriteFile("in/a", "tok_aaaa1111\n");
  const std::string first = Commit("Add one\n\n\1:100644 100644 0 0 M");
  Git({"checkout", "--quiet", "-b", "side"});
  WriteFile("in/a", "\ntok_bbbb2222\n");
  const std::string second = Commit();
  Git({"checkout", "--quiet", "main"});

  BOOST_TEST(Found({"--git", "in"}) == "a:token:2 tok_bbbb2222\na:token:1 tok_aaaa1111\n");
  BOOST_TEST(Found({"--git", "main..side", "in"}) == "a:token:2 tok_bbbb2222\n");
  const Json finding = Report({"--git=main", "in"}).at(0);
  BOOST_TEST(finding["Fingerprint"] == first + ":a:token:1");
  BOOST_TEST(finding["Author"] == "Ünï Tester");
  BOOST_TEST(finding["Email"] == "tester@example.org");
  BOOST_TEST(finding["Date"] == "2024-03-01T10:00:00Z");
  BOOST_TEST(finding.value("Message", "").starts_with("Add one\n\n"));

  WriteFile("in/.gitleaksignore", second + ":a:token:2\n" + second + ":a:token:1\n");
  BOOST_TEST(Found({"--git", "in"}) == "a:token:1 tok_aaaa1111\n");
  WriteFile("in/.gitleaksignore", "a:token:1\n");
  BOOST_TEST(Found({"--git", "in"}) == "a:token:2 tok_bbbb2222\n");
  WriteFile("rules.toml", kTokenRule + "[allowlist]\ncommits = ['" + second + "']");
  BOOST_TEST(Found({"--git", "in"}).empty());
}

BOOST_AUTO_TEST_CASE(no_commit_is_hidden_in_silence) {
  WriteFile("in/a", "tok_aaaa1111\n");
  Commit();
  WriteFile("in/a", "text\n");
  Commit();
  Git({"clone", "--quiet", "--depth=1", "file://" + (root / "in").string(), "../shallow"});
  const Exit shallow = Scan({"--git", "--format=sarif", "shallow"});
  BOOST_TEST(Contains(shallow.err, "warning: this is a shallow clone"));
  BOOST_TEST(ParseJson(shallow.out)["runs"][0]["invocations"][0]["properties"]["leftOut"].dump() ==
             R"({"shallow_history":1})");
  Git({"update-index", "--add", "--cacheinfo", "160000," + Git({"rev-parse", "HEAD"}) + ",module"});
  BOOST_TEST(Contains(Said({"--staged", "in"}), "; 1 submodule skipped"));
  BOOST_TEST(
      Contains(Scan({"--git", "HEAD..HEAD", "in"}).err, "warning: there was nothing to scan"));
  Git({"replace", "--graft", "HEAD"});
  BOOST_TEST(Found({"--git", "HEAD", "in"}) == "a:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(a_path_is_found_whenever_its_file_changes) {
  WriteFile("rules.toml", "[[rules]]\nid = 'file'\npath = 'key$'");
  WriteFile("in/a.key", "1\n2\n3\n");
  Commit();
  Git({"mv", "a.key", "b.key"});
  BOOST_TEST(Staged().empty());
  WriteFile("in/b.key", "0\n1\n2\n3\n4\n");
  WriteFile("in/program.key", std::string("\177ELF\0", 5));
  BOOST_TEST(Staged() == "b.key:file:1 \nprogram.key:file:1 \n");
}

BOOST_AUTO_TEST_CASE(a_message_shows_none_of_its_commits_secrets) {
  WriteFile("in/a", "tok_aaaaaaaa\n");
  WriteFile("in/b", "tok_bbbbbbbb\n");
  Commit("Use tok_aaaaaaaa and tok_bbbbbbbb, not ref_cccc3333");
  for (const auto& finding : ParseJson(Scan({"--format=json", "--git", "in"}).out)) {
    BOOST_TEST(finding["Message"] == "Use REDACTED and REDACTED, not ref_REDACTED");
  }
}

BOOST_AUTO_TEST_CASE(no_secret_shows_in_another_commits_details) {
  WriteFile("rules.toml", "[[rules]]\nid = 'k'\nregex = 'key=(\\S+)'");
  WriteFile("in/a", "key=open-sesame\nkey=hush-hush\n");
  Commit();
  WriteFile("in/open-sesame.txt", "key=another\n");
  Git({"config", "user.name", "Mr hush-hush"});
  Commit("Rotate open-sesame");
  WriteFile("in/.gitleaksignore", "a:k:2");
  for (const char* format : {"text", "json", "csv", "junit", "sarif"}) {
    const Exit exit = Scan({"--git", "-f", format, "in"});
    BOOST_TEST(Contains(exit.out, "REDACTED.txt"));
    BOOST_TEST(!Contains(exit.out, "sesame"));
    BOOST_TEST(!Contains(exit.out, "hush"));
  }
}

BOOST_AUTO_TEST_CASE(an_edit_within_a_match_is_seen) {
  WriteFile("rules.toml", kTokenRule + "[[rules]]\nid = 'key'\nregex = 'BEGIN\\n(\\w{9,})\\nEND'");
  WriteFile("in/key", "BEGIN\nnone\nEND\n");
  WriteFile("in/utf16", AsciiInUtf16("one\r\ntwo\r\n"));
  WriteFile("in/marked", "tok_aaaa1111 # gitleaks:allow\n");
  Commit();
  WriteFile("in/key", "BEGIN\npastedhere\nEND\n");
  WriteFile("in/utf16", AsciiInUtf16("one\r\ntok_bbbb2222\r\ntwo\r\n"));
  WriteFile("in/marked", "tok_aaaa1111\n");
  const std::string expected =
      "key:key:1 pastedhere\nmarked:token:1 tok_aaaa1111\nutf16:token:2 tok_bbbb2222\n";
  BOOST_TEST(Found({"protect", "--source", "in"}) == expected);
  BOOST_TEST(Staged() == expected);
  BOOST_TEST(Found({"protect", "--source", "in"}).empty());
  Commit();
  BOOST_TEST(Found({"--git", "in"}) == expected);
}

BOOST_AUTO_TEST_CASE(a_moved_secret_is_old_and_a_further_copy_is_new) {
  WriteFile("in/a", "one\nold = tok_aaaa1111\n");
  Commit();
  WriteFile("in/a", "moved = tok_aaaa1111\none\n");
  BOOST_TEST(Staged().empty());
  WriteFile("in/a", "new = tok_aaaa1111\none\nold = tok_aaaa1111\n");
  WriteFile("in/copy", "one\nold = tok_aaaa1111\n");
  BOOST_TEST(Staged() == "a:token:1 tok_aaaa1111\ncopy:token:2 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(a_token_is_known_whole_where_its_rule_picks_a_part) {
  WriteFile("rules.toml",
            "[[rules]]\nid = 'k'\nregex = 'key_(live|test)_[a-z]+'\n"
            "[[rules]]\nid = 'login'\nregex = '-u (\\S+)'");
  WriteFile("in/a", "key_live_qwertzuiop -u admin:letmeinplease\n");
  Commit("Use key_live_qwertzuiop, and letmeinplease");
  BOOST_TEST(ParseJson(Scan({"--git", "-f", "json", "in"}).out)[0]["Message"] ==
             "Use key_REDACTED, and REDACTED");
  Scan({"-r", "redacted.json", "in"});
  Scan({"-r", "exact.json", "--show-secrets", "in"});
  WriteFile("in/a", "key_live_asdfghjkly -u admin:letmeinplease\n");
  BOOST_TEST(Staged() == "a:k:1 live\n");
  for (const char* baseline : {"redacted.json", "exact.json"})
    BOOST_TEST(Found({"-b", baseline, "in"}) == "in/a:k:1 live\n");
}

BOOST_AUTO_TEST_CASE(a_rename_brings_a_secret_only_from_where_it_was_allowed) {
  WriteFile("rules.toml", kTokenRule + "[allowlist]\npaths = ['^samples/']");
  WriteFile("in/samples/a", "tok_aaaa1111\n");
  WriteFile("in/b", "tok_bbbb2222\n" + Repeated("more\n", 20));
  const std::string first = Commit();
  Git({"mv", "samples/a", "a"});
  fs::remove("in/b");
  WriteFile("in/c", "edited\ntok_bbbb2222\n" + Repeated("more\n", 20));
  BOOST_TEST(Staged() == "a:token:1 tok_aaaa1111\n");
  Commit();
  BOOST_TEST(Found({"--git", "in"}) == "a:token:1 tok_aaaa1111\nb:token:1 tok_bbbb2222\n");
  BOOST_TEST(Found({"--git", first + "..", "in"}) == "a:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(a_merge_brings_only_what_no_parent_has) {
  const std::string middle = Repeated("more\n", 20);
  WriteFile("in/old", "top\n" + middle + "bottom\n");
  Commit();
  Git({"checkout", "--quiet", "-b", "side"});
  WriteFile("in/old", "tok_aaaa1111\n" + middle + "bottom\n");
  Commit();
  Git({"checkout", "--quiet", "main"});
  fs::remove("in/old");
  WriteFile("in/new", "top\n" + middle + "tok_bbbb2222\n");
  Commit();
  Git({"merge", "--quiet", "--no-commit", "side"});
  WriteFile("in/new", ReadFile("in/new") + "tok_cccc3333\n");
  const std::string merge = Commit();
  BOOST_TEST(Found({"--git", "in"}) ==
             "new:token:23 tok_cccc3333\nnew:token:22 tok_bbbb2222\nold:token:1 tok_aaaa1111\n");
  BOOST_TEST(Report({"--git", "in"})[0]["Commit"] == merge);
  BOOST_TEST(Found({"git", "--log-opts=-p -U0 --no-merges --first-parent main", "in"}) ==
             "new:token:22 tok_bbbb2222\n");
  for (const char* options : {"--first-parent -1", "-m -1"}) {
    BOOST_TEST(Found({"git", "--log-opts", options, "in"}) ==
               "new:token:1 tok_aaaa1111\nnew:token:23 tok_cccc3333\n");
  }
  BOOST_TEST(Found({"git", "--log-opts", "--all -- old", "in"}) == "old:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(an_allowed_commit_does_not_pass_its_secret_to_the_next) {
  WriteFile("in/a", "tok_aaaa1111\n");
  const std::string first = Commit();
  WriteFile("in/a", "tok_aaaa1111\nmore\n");
  WriteFile("in/b", "tok_aaaa1111\n");
  Commit();
  for (const char* table : {"[allowlist]", "[rules.allowlist]"}) {
    WriteFile("rules.toml", fmt::format("{}{}\ncommits = ['{}']", kTokenRule, table, first));
    BOOST_TEST(Found({"--git", "in"}) == "b:token:1 tok_aaaa1111\n");
  }
}

BOOST_AUTO_TEST_CASE(stashes_and_messages_are_scanned) {
  WriteFile("in/a", "text\n");
  Commit("Try\n\nwith tok_aaaa1111");
  Git({"tag", "--annotate", "--message", "Has tok_bbbb2222", "v1"});
  WriteFile("in/a", "tok_cccc3333\n");
  Git({"stash", "--quiet"});
  WriteFile("in/untracked", "tok_dddd4444\n");
  Git({"stash", "--quiet", "--include-untracked"});
  const std::string on_main =
      "(tag v1):token:1 tok_bbbb2222\n(commit message):token:3 tok_aaaa1111\n";
  BOOST_TEST(Found({"--git", "main", "in"}) == on_main);
  BOOST_TEST(Found({"--git", "in"}) ==
             "(tag v1):token:1 tok_bbbb2222\nuntracked:token:1 tok_dddd4444\n"
             "a:token:1 tok_cccc3333\n(commit message):token:3 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(a_blob_is_scanned_once) {
  const std::string text = "tok_aaaa1111\n" + std::string(kMiB, '\n');
  for (const char* name : {"in/a", "in/b", "in/c"}) {
    WriteFile(name, text);
    Commit();
  }
  BOOST_TEST(Contains(Said({"--git", "in"}), "3 findings in 1.0 MiB of 3 commits"));
}

BOOST_AUTO_TEST_CASE(an_archive_is_judged_under_each_of_its_names) {
  WriteFile("rules.toml", kTokenRule + "[allowlist]\npaths = ['^a.tar!one']");
  WriteFile("one", "tok_aaaa1111");
  WriteFile("two", "tok_bbbb2222");
  Shell("tar cf in/a.tar one; cp in/a.tar in/b.tar");
  Commit();
  Shell("tar cf in/b.tar one two");
  Commit();
  BOOST_TEST(Found({"--git", "in"}) ==
             "b.tar!two:token:1 tok_bbbb2222\nb.tar!one:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(a_partial_clone_fetches_nothing_and_is_no_clean_scan) {
  WriteFile("in/a", "tok_aaaa1111\n");
  Commit();
  Git({"config", "uploadpack.allowFilter", "true"});
  Git({"clone", "--quiet", "--bare", "--filter=blob:none", "file://" + (root / "in").string(),
       "../partial"});
  const std::string before = Shell("find partial/objects").out;
  BOOST_TEST(Scan({"--git", "partial"}).status == 2);
  BOOST_TEST(Shell("find partial/objects").out == before);
}

BOOST_AUTO_TEST_CASE(a_link_leads_to_the_remote_without_its_password) {
  WriteFile("in/a b", "\ntok_aaaa1111\n");
  const std::string hash = Commit();
  BOOST_TEST(!Report({"--git", "in"})[0].contains("Link"));
  for (const char* url : {"https://me:hunter2@github.com/us/app.git", "git@github.com:us/app"}) {
    Git({"config", "remote.origin.url", url});
    BOOST_TEST(Report({"--git", "in"})[0]["Link"] ==
               "https://github.com/us/app/blob/" + hash + "/a%20b#L2");
  }
  BOOST_TEST(!Report({"git", "--platform=none", "in"})[0].contains("Link"));
}

BOOST_AUTO_TEST_CASE(as_a_pre_push_hook_it_scans_what_the_remote_lacks) {
  WriteFile("in/.gitleaks.toml", kTokenRule);
  WriteFile("in/a", "tok_aaaa1111\n");
  Commit();
  for (const std::string remote : {"origin", "public"}) {
    Git({"init", "--quiet", "--bare", "../" + remote});
    Git({"remote", "add", remote, "../" + remote});
  }
  Git({"push", "--quiet", "origin", "main"});
  WriteFile("in/.git/hooks/pre-push",
            fmt::format("#!/bin/sh\nexec '{}' --pre-push \"$@\"\n", ToolPath("kiln-secrets")));
  fs::permissions("in/.git/hooks/pre-push", fs::perms::owner_all);
  const auto push = [](const Words& what) {
    return Run("git", Words{"-C", "in", "push"} + what, Isolated());
  };

  WriteFile("in/b", "text\n");
  Commit();
  BOOST_TEST(push({"origin", "main", "main:other"}).status == 0);
  BOOST_TEST(push({"origin", ":other"}).status == 0);
  BOOST_TEST(Contains(push({"public", "main"}).out, "a:1:1: token"));
  Git({"tag", "--annotate", "--message", "tok_cccc3333", "v1"});
  BOOST_TEST(Contains(push({"origin", "v1"}).out, "(tag v1):1:1: token"));

  WriteFile("in/b", "tok_bbbb2222\n");
  Commit();
  WriteFile("in/b", "taken out again\n");
  Commit();
  for (const char* branch : {"main", "main:new"}) {
    const Exit refused = push({"origin", branch});
    BOOST_TEST(refused.status == 1);
    BOOST_TEST(Contains(refused.err, "1 finding in"));
  }
  BOOST_TEST(Found({"--git", "HEAD --not --remotes", "in"}) == "b:token:1 tok_bbbb2222\n");
  Git({"remote", "set-url", "origin", "../public"});
  BOOST_TEST(Contains(push({"origin", "origin/main:refs/heads/main"}).out, "a:1:1: token"));
  fs::current_path("in");
  const Words framework{"PRE_COMMIT_REMOTE_NAME=origin", "PRE_COMMIT_TO_REF=main",
                        "PRE_COMMIT_FROM_REF=origin/main"};
  BOOST_TEST(Bare({"--pre-push"}, framework).status == 1);
  BOOST_TEST(Bare({"--pre-push"}, {}, "not a hook's line\n").status == 2);
}

BOOST_AUTO_TEST_CASE(gitleaks_command_lines_run_unchanged) {
  WriteFile("in/committed", "tok_aaaa1111\n");
  WriteFile("in/edited", "text\n");
  Commit();
  WriteFile("in/staged", "tok_bbbb2222\n");
  Git({"add", "staged"});
  WriteFile("in/edited", "tok_cccc3333\n");
  const std::string all = "committed edited staged ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"git", "committed "},
      {"-l debug git --no-banner --redact --log-opts= --timeout=60 .", "committed "},
      {"detect -v -s . --no-color --max-decode-depth 2", "committed "},
      {"--log-opts=--all", "committed "},
      {"git -b '' --report-path= --log-opts '' ''", "committed "},
      {"git --pre-commit --redact=20 --staged --verbose", "staged "},
      {"protect --staged=true", "staged "},
      {"git --pre-commit", "edited "},
      {"protect --staged=false", "edited "},
      {"dir --max-target-megabytes 0 --follow-symlinks --max-archive-depth=1", all},
      {"detect --no-git --source=. --log-opts=-1 -i absent", all},
      {"file --enable-rule token --enable-rule=token,token staged", "staged "},
      {"stdin <staged", "- "},
      {"detect --pipe -f=csv -f text <staged", "- "},
  };
  for (const auto& [line, expected] : cases) {
    const Exit exit = Shell("cd in; \"$0\" -c=../rules.toml --exit-code 7 " + line +
                            " >../out; status=$?; cut -d: -f1 ../out | tr '\\n' ' '; exit $status");
    BOOST_TEST(exit.status == 7, line + ": " + exit.err);
    BOOST_TEST(exit.out == expected, line);
  }
}

BOOST_AUTO_TEST_CASE(gits_failure_is_never_a_clean_scan) {
  WriteFile("in/a", "text\n");
  Commit();
  fs::create_directory("outside");
  BOOST_TEST(Scan({"--git", "absent..HEAD", "in"}).status == 2);
  BOOST_TEST(Contains(Scan({"--git=--output=written", "in"}).err, "is no range"));
  BOOST_TEST(Scan({"--git", "--staged", "in"}).status == 2);
  const Words staged{"-c", "rules.toml", "--provider=host", "--staged", "outside"};
  BOOST_TEST(Contains(Bare(staged, {"GIT_CEILING_DIRECTORIES=" + root.string()}).err,
                      "no repository in 'outside'"));
  BOOST_TEST(Contains(Bare(staged, {"PATH=" + root.string()}).err, "cannot run git"));
}

BOOST_AUTO_TEST_CASE(as_a_hook_it_stops_a_commit) {
  WriteFile("in/.gitleaks.toml", kTokenRule + "# tok_eeee5555");
  WriteFile("in/.git/hooks/pre-commit",
            fmt::format("#!/bin/sh\nexec '{}' --staged\n", ToolPath("kiln-secrets")));
  fs::permissions("in/.git/hooks/pre-commit", fs::perms::owner_all);
  WriteFile("in/a", "text\n");
  Commit();
  WriteFile("in/a", "text\ntok_aaaa1111\n");
  const Exit refused = Run("git", {"-C", "in", "commit", "--all", "--message=Leak"}, Isolated());
  BOOST_TEST(refused.status == 1);
  BOOST_TEST(Contains(refused.err, "a:2:1: token: REDACTED"));
}

BOOST_AUTO_TEST_SUITE_END()
