#include "report/page.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "report/format.h"

namespace npusim {
namespace {

std::string_view asset(std::string_view name) {
  static const std::map<std::string_view, std::string_view> assets = {
#include "assets.inc"
  };
  return assets.at(name);
}

}  // namespace

std::string html_page(std::string_view title, const Json& data, const std::vector<std::string>& scripts) {
  // In JSON a '<' can stand only inside a string, so this escape keeps users' text from closing the element.
  const std::string json = replaced(data.dump(-1, ' ', false, Json::error_handler_t::replace), {{'<', "\\u003c"}});
  std::string page = fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{}</title>
<style>
{}</style>
</head>
<body>
<main></main>
<noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="data">{}</script>
)",
      replaced(title, {{'&', "&amp;"}, {'<', "&lt;"}}), asset("page.css"), json);
  const auto add_script = [&](std::string_view name) { page += fmt::format("<script>\n{}</script>\n", asset(name)); };
  add_script("chart.min.js");
  add_script("page.js");
  for (const std::string& name : scripts) add_script(name);
  return page + "</body>\n</html>\n";
}

}  // namespace npusim
