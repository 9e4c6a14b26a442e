#include "core/os/windows/win32.hpp"

#include "core/error.hpp"

// After windows.h.
#include <aclapi.h>
#include <sddl.h>

namespace kiln::impl::win32 {
namespace {

void RequireAccessCall(BOOL result) {
  if (result == FALSE)
    Fail(KILN_ERROR_IO, "cannot find this user's rights: {}", LastError().message());
}

// Returns the user's SID as text, such as S-1-5-21-...
std::wstring NameOf(PSID user) {
  wchar_t* text = nullptr;
  RequireAccessCall(ConvertSidToStringSidW(user, &text));
  const std::unique_ptr<void, decltype(&LocalFree)> owned(text, LocalFree);
  return text;
}

std::wstring OwnName() {
  HANDLE token = nullptr;
  RequireAccessCall(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token));
  const Handle owned(token);
  struct {
    TOKEN_USER user;
    BYTE sid[SECURITY_MAX_SID_SIZE];
  } answer{};
  DWORD size = 0;
  RequireAccessCall(GetTokenInformation(token, TokenUser, &answer, sizeof answer, &size));
  return NameOf(answer.user.User.Sid);
}

}  // namespace

PrivateAccess::PrivateAccess() {
  // In SDDL: the user owns it, nothing is inherited, and the one entry allows the user everything.
  const std::wstring user = OwnName();
  const std::wstring rights = L"O:" + user + L"D:P(A;;FA;;;" + user + L")";
  attributes_.nLength = sizeof attributes_;
  RequireAccessCall(ConvertStringSecurityDescriptorToSecurityDescriptorW(
      rights.c_str(), SDDL_REVISION_1, &attributes_.lpSecurityDescriptor, nullptr));
}

bool IsOurs(const Handle& file) {
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR rights = nullptr;
  const DWORD result = GetSecurityInfo(file.get(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION,
                                       &owner, nullptr, nullptr, nullptr, &rights);
  const std::unique_ptr<void, decltype(&LocalFree)> owned(rights, LocalFree);
  return result == ERROR_SUCCESS && owner != nullptr && NameOf(owner) == OwnName();
}

}  // namespace kiln::impl::win32
