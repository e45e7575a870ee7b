#include "sim/isa/calls.h"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "sim/isa/diagnostic.h"

namespace npusim::isa {

const Activation* npusim_activation = nullptr;

namespace {

// Recursion would otherwise make ever new chains.
constexpr std::size_t deepest_chain = 24;
constexpr int recent_bits = 12;

struct Table {
  using Key = std::tuple<std::string_view, std::string_view, bool, bool, bool,
                         std::vector<std::pair<const char*, std::uint32_t>>>;

  std::deque<std::vector<SourceLine>> callers;
  std::deque<Calls> calls{1};
  std::map<Key, std::uint32_t> numbers;
};

Table& table() {
  static Table all;
  return all;
}

std::uint32_t number_of(Calls calls) {
  Table& known = table();
  Table::Key key{calls.api_call, calls.variable, calls.polls, calls.looks_at_all, calls.is_in_library, {}};
  for (const SourceLine& caller : calls.callers) std::get<5>(key).emplace_back(caller.file, caller.line);
  const auto [found, is_new] = known.numbers.try_emplace(std::move(key), known.calls.size());
  if (is_new) {
    calls.callers = known.callers.emplace_back(calls.callers.begin(), calls.callers.end());
    known.calls.push_back(calls);
  }
  return found->second;
}

// A kernel's own file that is taken for one only gets its line from the pass instead.
bool may_be_npusims(std::string_view file) {
  return file.empty() || file.find("ascendc/") != file.npos || file.find("toolkit/include/") != file.npos;
}

[[gnu::noinline]] SourceLine find_calls(SourceLine line) {
  Calls calls;
  std::vector<SourceLine> lines;
  for (const Activation* each = npusim_activation; each != nullptr; each = each->caller) {
    for (const CallSite* site = each->site; site != nullptr && lines.size() < deepest_chain; site = site->caller) {
      calls.polls = calls.polls || site->polls;
      calls.is_in_library = calls.is_in_library || (site->is_in_library && lines.empty());
      if (site->file == nullptr) continue;
      if (lines.empty()) calls.api_call = site->api_call;
      if (*site->variable != '\0') calls.variable = site->variable;
      lines.push_back({site->file, site->line});
    }
  }
  if (!lines.empty()) {
    if (may_be_npusims(line.file)) line = lines.front();
    // A helper may pass its caller's line on.
    const auto own = std::ranges::find_if(lines, [&](const SourceLine& each) {
      return each.line == line.line && std::string_view(each.file) == line.file;
    });
    calls.callers = {(own != lines.end() ? own : lines.begin()) + 1, lines.end()};
  }
  return {line.file, line.line, number_of(calls)};
}

}  // namespace

SourceLine look_up_calls(SourceLine line) {
  std::uint64_t hash = line.line;
  const auto mix = [&](const void* pointer) {
    hash = (hash ^ hash >> 32 ^ reinterpret_cast<std::uintptr_t>(pointer) << 12) * 0x9E3779B97F4A7C15;
  };
  mix(line.file);
  for (const Activation* each = npusim_activation; each != nullptr; each = each->caller) mix(each->site);
  // Code is never unloaded, so an address stands for one site for good.
  static constinit std::array<std::pair<std::uint64_t, SourceLine>, std::size_t{1} << recent_bits> recent;
  auto& [known_hash, known] = recent[hash >> (64 - recent_bits)];
  if (known_hash != hash) {
    known = find_calls(line);
    known_hash = hash;
  }
  return known;
}

SourceLine as_polling(SourceLine line) {
  line = with_calls(line);
  Calls calls = calls_of(line);
  calls.polls = calls.looks_at_all = true;
  return {line.file, line.line, number_of(calls)};
}

const Calls& calls_of(SourceLine line) { return table().calls[line.calls]; }

}  // namespace npusim::isa

namespace npusim {

Location Location::of(SourceLine source) {
  const isa::Calls& calls = isa::calls_of(source);
  Location location{source.file, source.line, std::string(calls.api_call)};
  for (const SourceLine& caller : calls.callers) location.callers.push_back({caller.file, caller.line});
  return location;
}

}  // namespace npusim
