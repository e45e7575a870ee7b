#pragma once

// A host program's line to its simulator: the `npusim exec` that started it, or else one that it starts itself.

#include <acl/acl.h>

#include <array>
#include <mutex>
#include <string>
#include <string_view>

#include "host/protocol.h"

namespace npusim::host {

struct StreamWork {
  std::uint64_t stream = 0;
  std::uint64_t number = 0;
};

// Holds the library's lock for one function of it, and tells the simulator which that is.
class AclCall {
 public:
  explicit AclCall(const char* name = __builtin_FUNCTION());
  AclCall(const AclCall&) = delete;
  AclCall& operator=(const AclCall&) = delete;
  ~AclCall();

  // What it asks from now on is work of this stream.
  StreamWork enqueue_on(const void* stream) const;
  // The reply's payload goes to `received`. The simulator reports its own refusals.
  Reply ask(Call call, std::array<std::uint64_t, 3> values = {}, std::string_view payload = {},
            std::string* received = nullptr) const;

  // Each reports that the call fails, and returns `status`. A bad pointer or size fails the run too.
  aclError refuse(aclError status, const std::string& reason) const;
  aclError refuse_as_error(aclError status, const std::string& reason) const;

 private:
  aclError complain(aclError status, const std::string& reason, bool is_error) const;

  std::lock_guard<std::recursive_mutex> lock_;
  const char* outer_name_;
};

struct LastError {
  aclError status = ACL_SUCCESS;
  std::string message;
};
LastError& last_error();  // of this thread

// Where to look for a simulator, if none has started the program.
void suggest_simulator(const char* path, const char* config);

}  // namespace npusim::host
