#pragma once

// Results as JSON. Only a file that builds or edits a value needs <nlohmann/json.hpp>, which is slow to compile.

#include <functional>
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
// Its `launches` is empty, as a program may make many thousands.
Json run_outline_json(const Machine& machine, const RunResult& result);

using TextSink = std::function<void(std::string_view)>;
// The text of `json`, which is run_outline_json's with any additions, with the launches put in one by one.
void write_run_json(const Machine& machine, const RunResult& result, const Json& json, const TextSink& sink);

}  // namespace npusim
