#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "simulator/cases/host_side.h"
#include "simulator/cases/operator_run.h"
#include "simulator/cases/operator_source.h"
#include "simulator/cases/refusal.h"

namespace npusan::operators {
namespace {

using compiler::Words;

std::string Quoted(std::string_view text) { return '"' + std::string(text) + '"'; }

const ElementType& FirstType(const Port& port) {
  return port.types.empty() || port.types[0] == nullptr ? *TypeNamed("float32") : *port.types[0];
}

std::string FirstFormat(const Port& port) { return port.formats.empty() ? "ND" : port.formats[0]; }

std::string Describe(const Port& port, const std::vector<Port>& ports) {
  const auto namesakes = std::ranges::count(ports, port.name, &Port::name);
  const std::string start = "{\"name\": " + Quoted(port.name) + ", ";
  if (namesakes > 1 && port.is_output && !port.is_list)
    return start + "\"in\": " + Quoted(port.name) + "}";
  const ElementType& type = FirstType(port);
  std::string text = "\"type\": " + Quoted(type.name) + ", \"shape\": null";
  if (!port.is_output)
    text += type.is_float() ? R"(, "random": {"low": -1, "high": 1})" : ", \"fill\": 0";
  if (port.is_output || namesakes > 1) text += ", \"output\": true";
  if (port.is_list) text = "\"list\": [{" + text + "}]";
  if (FirstFormat(port) != "ND") text += ", \"format\": " + Quoted(FirstFormat(port));
  return start + text + (port.is_optional ? R"(, "comment": "optional: may be null"})" : "}");
}

std::string Describe(const std::string& name, const Layout& parameter) {
  const std::string start = name.empty() ? "{" : "{\"name\": " + Quoted(name) + ", ";
  if (parameter.kind != Layout::Kind::kPointer)
    return start + "\"value\": " + Blank(parameter, "    ") + "}";
  return start + R"("type": null, "shape": null, "fill": 0})";
}

// Chooses the kernel's instance, and adds the lines that say which it is.
void ChooseKey(OperatorSource& source, const Survey& survey, const Survey::Kernel& kernel,
               const std::string& name, std::optional<uint64_t> key, Words& lines) {
  if (kernel.is_template && survey.template_key.declared()) {
    const auto instance = key ? survey.template_key.Decode(*key) : survey.template_key.First();
    if (!instance) throw Refusal("--tiling-key is none that the kernel's ASCENDC_TPL_SEL lists");
    Words values;
    for (const auto& [parameter, value] : instance->values) {
      values.push_back(absl::StrCat(Quoted(parameter), ": ", value));
    }
    lines.push_back("\"tiling_key\": {" + absl::StrJoin(values, ", ") + "}");
    return source.Choose(kernel, *instance);
  }
  const size_t arguments = std::min(name.find('<'), name.size());
  if (kernel.is_template && arguments == name.size()) {
    throw Refusal("give --kernel the template's arguments, as in " + kernel.name + "<float>");
  }
  source.Choose(kernel, name.substr(arguments));
  if (survey.keys.size() > 1) {
    lines.push_back("\"comment\": " + Quoted("tiling keys: " + absl::StrJoin(survey.keys, ", ")));
  }
  if (!key && survey.keys.empty()) {
    if (survey.tests_key()) lines.emplace_back("\"tiling_key\": null");
    return;
  }
  const uint64_t chosen = key ? *key : *survey.keys.begin();
  lines.push_back(absl::StrCat("\"tiling_key\": ", chosen));
  if (!key && chosen != 0) source.Examine(chosen);
}

}  // namespace

std::string Skeleton(const Request& request, const std::string& kernel_name,
                     const std::string& tiling_key) {
  std::optional<uint64_t> key;
  if (!tiling_key.empty() && !absl::SimpleAtoi(tiling_key, &key.emplace())) {
    throw Refusal("--tiling-key takes a number, not " + tiling_key);
  }
  const Definition definition = ReadHostSide(request.source, request.scratch);
  OperatorSource source(request.source, request.flags, request.scratch, definition);
  const std::vector<Port>& ports = definition.ports;
  for (const Port& port : ports) source.Describe(port.name, FirstType(port), FirstFormat(port));
  const Survey* survey = &source.Examine(key.value_or(0));
  if (source.FindKernel(kernel_name) == nullptr) {
    throw Refusal("give --kernel one of " + absl::StrJoin(source.KernelNames(), ", "));
  }
  const Survey::Kernel kernel = *source.FindKernel(kernel_name);
  // Any type lets the source compile far enough to be measured.
  for (const std::string& name : kernel.parameters) {
    if (!source.NeedsTypeOf(name)) continue;
    source.Describe(name, *TypeNamed("float32"), "ND");
    survey = &source.Examine(key.value_or(0));
  }

  Words lines{"\"kernel\": " + Quoted(kernel_name.empty() ? kernel.name : kernel_name)};
  ChooseKey(source, *survey, kernel, kernel_name, key, lines);
  lines.emplace_back("\"blocks\": 1");
  const OperatorSource::Layouts layouts = source.Measure("");
  Words arguments;
  for (size_t i = 0; i < kernel.parameters.size() - (source.is_operator() ? 2 : 0); ++i) {
    arguments.push_back(i < ports.size() ? Describe(ports[i], ports)
                                         : Describe(kernel.parameters[i], layouts.parameters[i]));
  }
  lines.push_back("\"arguments\": [\n    " + absl::StrJoin(arguments, ",\n    ") + "\n  ]");
  if (source.is_operator()) {
    lines.emplace_back("\"workspace\": 16777216");
    lines.push_back("\"tiling\": " + (layouts.tiling ? Blank(*layouts.tiling, "  ") : "{}"));
  }
  return "{\n  " + absl::StrJoin(lines, ",\n  ") + "\n}\n";
}

}  // namespace npusan::operators
