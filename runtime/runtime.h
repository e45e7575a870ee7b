#pragma once

// Device memory and launches, for built-in plans, case files and host programs alike.

#include <map>
#include <memory>

#include "runtime/launch_log.h"
#include "sim/core/device.h"

namespace npusim {

class HazardChecker;

// What a runtime has seen.
struct Record {
  Statistics statistics;  // all launches together
  LaunchLog launches;
  bool completed = true;
  std::vector<Diagnostic> diagnostics;
  std::vector<Diagnostic> limits;  // of the model, as far as the run met them; they say nothing against the kernel
};

// A launch has ended by the time the call returns, so there is nothing to synchronise.
class Runtime {
 public:
  // Checking takes all data.
  Runtime(const Machine& machine, DataMode data, bool checks = false);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  Device& device() { return device_; }
  GlobalMemory& memory() { return device_.memory(); }
  DataMode data_mode() const { return data_; }

  // One that `is_defined` gets its contents straight through memory(). Throws InputError.
  TensorId allocate(std::string name, Bytes bytes, Storage storage, bool is_defined);
  void free(TensorId tensor);
  // The host's copies, within bounds. They take no simulated time.
  std::span<std::uint8_t> write(const Address& address, Bytes bytes);
  // It warns of bytes that were never stored, unless a comparison with a reference will.
  std::span<const std::uint8_t> read(const Address& address, Bytes bytes, bool is_compared = false);
  // For each byte, whether nothing has stored it. Empty if all were stored, or the run is not checked.
  std::vector<bool> never_stored(const Address& address, Bytes bytes);
  void copy(const Address& to, const Address& from, Bytes bytes);

  // `tensors` are its arguments. One that is not `recorded` leaves only its findings.
  LaunchOutcome launch(const Launch& launch, std::span<const TensorId> tensors, std::vector<Observer*> observers = {},
                       bool recorded = true);
  std::int64_t launches_made() const { return launches_made_; }
  // For the code of a kernel: the runtime of its launch, and where its own image lies in GM.
  static Runtime& launching();
  TensorId tensor_of_constants(std::span<const std::byte> image);
  // Returns false if one of its kind is known at the same lines. One that is Unmodelled joins the limits, once.
  bool report(Diagnostic diagnostic);

  // Launches then start a new one. Errors come first, and of those the checker's last.
  Record take_record();

 private:
  Device device_;
  DataMode data_;
  std::unique_ptr<HazardChecker> checker_;
  Record record_;
  std::map<const std::byte*, TensorId> constants_;  // by image
  std::int64_t launches_made_ = 0;
};

}  // namespace npusim
