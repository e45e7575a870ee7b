#pragma once

#include "base/yaml.h"
#include "host/operators/messages.h"
#include "tiling/settings.h"

namespace npusim::cases {

// Every attribute of the operator: from the launch's `attrs`, or else its default. Throws InputError.
std::vector<operators::Attribute> attributes_of(const operators::Definition& definition, const YamlNode& launch,
                                                const Settings& params);

// Where `name` stands among the operator's `names`, in any letter case if that is clear. `what` is "input", "output" or
// "attribute". Throws InputError with the names that it has.
std::size_t position_of(const YamlNode& node, const std::string& name, const std::vector<std::string>& names,
                        const std::string& operator_type, std::string_view what);

}  // namespace npusim::cases
