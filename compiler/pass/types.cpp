// Layouts of types, from debug information.

#include <llvm/BinaryFormat/Dwarf.h>

#include "compiler/pass/facts.h"

namespace npusim::pass {
using namespace llvm;
namespace {

// Of an array of structs, only so many elements have their fields listed.
constexpr std::uint64_t most_listed_elements = 4096;

const DIType* plain(const DIType* type) {
  while (const auto* derived = dyn_cast_or_null<DIDerivedType>(type)) {
    if (derived->getTag() == dwarf::DW_TAG_pointer_type) break;
    type = derived->getBaseType();
  }
  if (type != nullptr && type->getTag() == dwarf::DW_TAG_enumeration_type) {
    return plain(cast<DICompositeType>(type)->getBaseType());
  }
  return type;
}

bool is_array(const DIType& type) { return type.getTag() == dwarf::DW_TAG_array_type; }
std::uint64_t bytes_in(const DIType& type) { return type.getSizeInBits() / 8; }

const DIType& element_of(const DIType& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the module owns every type
  return is_array(type) ? element_of(*plain(cast<DICompositeType>(type).getBaseType())) : type;
}

// As a dtype is named, or "fp64". Empty if it is no number.
std::string number_type(const DIType& type) {
  if (type.getName() == "bfloat16_t") return "bf16";
  const auto* basic = dyn_cast<DIBasicType>(&type);
  if (basic == nullptr || basic->getSizeInBits() > 64) return "";
  if (basic->getEncoding() == dwarf::DW_ATE_boolean) return "bool";
  const bool is_signed = basic->getSignedness() == DIBasicType::Signedness::Signed;
  return (basic->getEncoding() == dwarf::DW_ATE_float ? "fp"
          : is_signed                                 ? "int"
                                                      : "uint") +
         std::to_string(basic->getSizeInBits());
}

json::Object outline(const DIType& type) {
  const DIType& element = element_of(type);
  return json::Object{{"name", type.getName().str()},
                      {"bytes", bytes_in(type)},
                      {"number", number_type(element)},
                      {"is_array", is_array(type)},
                      {"is_pointer", element.getTag() == dwarf::DW_TAG_pointer_type}};
}

// A field of a union or of an array's element `is_optional`: a case has it as a key only if it names it.
void list_fields(const DIType& type, const std::string& path, std::uint64_t offset, bool is_optional,
                 json::Array& fields) {
  const DIType& element = element_of(type);
  const auto* composite = dyn_cast<DICompositeType>(&element);
  if (composite == nullptr || !number_type(element).empty() || bytes_in(element) == 0) return;
  if (is_array(type)) {
    for (std::uint64_t i = 0; i < std::min(bytes_in(type) / bytes_in(element), most_listed_elements); ++i) {
      list_fields(element, path + "[" + std::to_string(i) + "]", offset + i * bytes_in(element), true, fields);
    }
    return;
  }
  is_optional = is_optional || type.getTag() == dwarf::DW_TAG_union_type;
  for (const DINode* node : composite->getElements()) {
    const auto* member = dyn_cast<DIDerivedType>(node);
    if (member == nullptr || member->isStaticMember() || member->isBitField()) continue;
    if (member->getTag() != dwarf::DW_TAG_member && member->getTag() != dwarf::DW_TAG_inheritance) continue;
    const DIType* member_type = plain(member->getBaseType());
    if (member_type == nullptr) continue;
    const std::string name = member->getName().str();
    const std::string inner = (Twine(path) + (path.empty() || name.empty() ? "" : ".") + name).str();
    const std::uint64_t place = offset + member->getOffsetInBits() / 8;
    if (!name.empty()) {
      fields.push_back(json::Object{
          {"path", inner}, {"offset", place}, {"is_optional", is_optional}, {"type", outline(*member_type)}});
    }
    list_fields(*member_type, inner, place, is_optional, fields);
  }
}

// A pointer to a struct has that struct's name and fields.
json::Value describe(const DIType& type) {
  json::Object object = outline(type);
  const DIType* holder = &type;
  if (type.getTag() == dwarf::DW_TAG_pointer_type) holder = plain(cast<DIDerivedType>(type).getBaseType());
  json::Array fields;
  if (holder != nullptr) {
    object["name"] = holder->getName().str();
    list_fields(*holder, "", 0, false, fields);
  }
  object["fields"] = std::move(fields);
  return object;
}

}  // namespace

json::Value described_types(const Function& function) {
  const DIType* pointer = plain(function.getSubprogram()->getType()->getTypeArray()[1]);
  const DIType* target = plain(cast<DIDerivedType>(pointer)->getBaseType());
  const auto* signature = dyn_cast<DISubroutineType>(target);
  if (signature == nullptr) return json::Array{describe(*target)};
  json::Array types;
  for (unsigned i = 1; i < signature->getTypeArray().size(); ++i) {
    if (const DIType* type = plain(signature->getTypeArray()[i])) types.push_back(describe(*type));
  }
  return types;
}

}  // namespace npusim::pass
