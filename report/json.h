#pragma once

// Results as JSON. Only a file that builds or edits a value needs <nlohmann/json.hpp>, which is slow to compile.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace npusim {

class Settings;
struct Diagnostic;
struct Machine;
struct RunResult;
struct Statistics;

using Json = nlohmann::ordered_json;

inline constexpr int json_schema = 1;

// Indented, with a final line end.
std::string json_text(const Json& json);

Json settings_json(const Settings& settings);
Json diagnostics_json(const std::vector<Diagnostic>& diagnostics);
Json run_json(const Machine& machine, const RunResult& result);

}  // namespace npusim
