#include "simulator/sweep/guesses.h"

#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "simulator/operators/shape_case.h"

namespace npusan::sweep {
namespace {

using operators::Definition;
using operators::Field;
using Kind = Field::Kind;

constexpr size_t kMostGuesses = 8;
constexpr int64_t kLeastRange = 16384;

// An attribute may have to agree with the types.
bool NamesTypes(const Definition& definition) {
  return std::ranges::any_of(definition.attributes, [](const operators::Attribute& attribute) {
    return absl::StrContains(absl::AsciiStrToLower(attribute.name), "type");
  });
}

// Calls visit(tensor, is_output).
template <typename Visit>
void ForEachTensor(Field& root, const Definition& definition, Visit visit) {
  for (Field& argument : root.At("arguments").parts()) {
    const bool is_output =
        std::ranges::find(definition.ports, argument.Get("name").Text(), &operators::Port::name)
            ->is_output;
    if (argument.Find("list") != nullptr) {
      for (Field& item : argument.At("list").parts()) visit(item, is_output);
    } else if (argument.Find("null") == nullptr) {
      visit(argument, is_output);
    }
  }
}

void AddIntegers(const Field& field, std::set<int64_t>& integers) {
  if (field.Is(Kind::kNumber)) {
    const operators::Number value = field.NumberOf(*operators::TypeNamed("float64"));
    if (value > 1 && value < 1e12 && value == std::trunc(value))
      integers.insert(static_cast<int64_t>(value));
  }
  if (!field.Is(Kind::kList) && !field.Is(Kind::kObject)) return;
  for (const Field& part : field.Is(Kind::kList) ? field.Items() : field.Members())
    AddIntegers(part, integers);
}

// Gives each extent of one call a formula. Equal extents stay equal.
class Generalizer {
 public:
  Generalizer(Field root, const Definition& definition)
      : root_(std::move(root)), definition_(definition) {
    AddIntegers(root_.Get("attributes"), stated_);
    ForEachTensor(root_, definition_, [&](const Field& tensor, bool is_output) {
      if (const Field* shape = tensor.Find("shape"))
        AddIntegers(*shape, is_output ? outputs_ : inputs_);
      is_fixed_ |= tensor.Find("origin_shape") != nullptr;
      // The host code reads these, and they may tell of any extent.
      is_fixed_ |= tensor.Find("values") != nullptr;
    });
  }

  Guess Run() {
    for (const int64_t extent : inputs_) {
      if (!Derive(extent)) AddDimension(extent);
    }
    for (const int64_t extent : outputs_) is_fixed_ |= !Derive(extent) && !DeriveShare(extent);
    if (is_fixed_) return {root_, {{}}};
    ForEachTensor(root_, definition_, [&](Field& tensor, bool) {
      if (tensor.Find("shape") == nullptr) return;
      for (Field& extent : tensor.At("shape").parts()) {
        const auto formula = formulas_.find(static_cast<int64_t>(extent.Count()));
        if (formula != formulas_.end()) extent.Become(formula->second);
      }
    });
    root_.Set("dimensions", "{" + absl::StrJoin(dimensions_, ", ") + "}");
    return {root_, {start_}};
  }

 private:
  bool Derive(int64_t extent) {
    constexpr int64_t kMostFactor = 4;
    const auto be = [&](const auto&... parts) {
      return formulas_.emplace(extent, Field::Quoted(absl::StrCat(parts...))), true;
    };
    // Small extents are mostly the operator's own, such as the 2 of a complex number.
    if (stated_.contains(extent) ||
        (extent < kMostFactor && inputs_.lower_bound(kMostFactor) != inputs_.end())) {
      return formulas_.emplace(extent, absl::StrCat(extent)), true;
    }
    if (formulas_.contains(extent)) return true;
    for (const auto& [value, name] : names_) {
      for (int64_t factor = 2; factor <= kMostFactor; ++factor) {
        if (extent == factor * value) return be(factor, " * ", name);
      }
      if (extent == value + 1) return be(name, " + 1");
      for (const int64_t number : stated_) {
        if (extent == number * value) return be(number, " * ", name);
      }
      for (const auto& [other, other_name] : names_) {
        if (extent == value * other) return be(name, " * ", other_name);
        if (extent == value + other) return be(name, " + ", other_name);
      }
    }
    return false;
  }

  // An output may be half of an input, or have a bit for each of its elements.
  bool DeriveShare(int64_t extent) {
    for (const int64_t parts : {2, 4, 8}) {
      const auto whole = formulas_.find(extent * parts);
      if (whole == formulas_.end() || !whole->second.starts_with('"')) continue;
      const std::string formula = Field::Parse(whole->second, "").Text();
      formulas_[extent] = Field::Quoted(absl::StrCat("ceil_div(", formula, ", ", parts, ")"));
      return true;
    }
    return false;
  }

  // An attribute that divides it may be a number of groups or of heads.
  void AddDimension(int64_t extent) {
    int64_t step = 1;
    for (const int64_t number : stated_) step = extent % number == 0 ? number : step;
    const std::string name = names_[extent] = absl::StrCat("d", start_.size());
    formulas_[extent] = Field::Quoted(name);
    dimensions_.push_back(absl::StrCat("\"", name, "\": {\"to\": ", std::max(kLeastRange, extent),
                                       step == 1 ? "" : absl::StrCat(", \"step\": ", step), "}"));
    start_.push_back(extent);
  }

  Field root_;
  const Definition& definition_;
  std::set<int64_t> stated_, inputs_, outputs_;
  bool is_fixed_ = false;
  std::map<int64_t, std::string> formulas_;  // As JSON, by extent.
  std::map<int64_t, std::string> names_;
  std::vector<std::string> dimensions_;
  Values start_;
};

// Tests give an absent input no extents, and their outputs any shape that the tiling ignores.
std::optional<Field> CaseThatIsTaken(wire::Call call, const Definition& definition,
                                     const Takes& takes) {
  for (size_t port = 0; port < call.inputs.size(); ++port) {
    wire::Tensors& tensors = call.inputs[port];
    if (definition.ports[port].is_optional && tensors.size() == 1 && tensors[0].shape.empty())
      tensors.clear();
  }
  const Field tested = operators::CaseOf(call, definition, "a tiling test");
  for (const bool infers : {true, false}) {
    for (const bool keeps_types : {true, false}) {
      Field root = tested;
      ForEachTensor(root, definition, [&](Field& tensor, bool is_output) {
        if (is_output && infers) tensor.Erase("shape"), tensor.Erase("origin_shape");
        if (is_output && !keeps_types) tensor.Erase("type");
      });
      if (takes(root)) return root;
    }
  }
  return std::nullopt;
}

// All inputs have one shape, or all but the first have its last extent.
std::vector<Field> UsualCases(const Definition& definition) {
  std::vector<Field> cases;
  for (const bool are_alike : {true, false}) {
    for (const char* shape : {"[48, 320]", "[7, 48, 320]", "[5, 7, 48, 320]", "[320]"}) {
      Field& root =
          cases.emplace_back(Field::Parse(R"({"arguments": [], "attributes": {}})", "a guess"));
      for (const operators::Port& port : definition.ports) {
        if (port.is_output || port.is_optional) continue;
        const bool is_first = root.Get("arguments").Items().empty();
        Field& argument =
            root.At("arguments").Append("{\"name\": " + Field::Quoted(port.name) + "}");
        (port.is_list ? argument.Set("list", "[]").Append("{}") : argument)
            .Set("shape", are_alike || is_first ? shape : "[320]");
      }
      for (const operators::Attribute& attribute : definition.attributes) {
        if (attribute.is_required)
          root.At("attributes").Set(attribute.name, attribute.usual == "0" ? "1" : attribute.usual);
      }
    }
  }
  return cases;
}

}  // namespace

std::vector<Guess> GuessCases(const Definition& definition, const std::vector<wire::Call>& tested,
                              const Takes& takes) {
  std::vector<Field> cases;
  for (const wire::Call& call : tested) {
    if (auto root = CaseThatIsTaken(call, definition, takes)) cases.push_back(*std::move(root));
  }
  for (const Field& root : cases.empty() ? UsualCases(definition) : std::vector<Field>()) {
    if (cases.empty() && takes(root)) cases.push_back(root);
  }
  std::vector<Guess> guesses;
  for (Field& root : cases) {
    ForEachTensor(root, definition, [&](Field& tensor, bool) {
      if (!NamesTypes(definition) && tensor.Find("values") == nullptr) tensor.Erase("type");
    });
    Guess guess = Generalizer(root, definition).Run();
    const auto same = std::ranges::find(guesses, guess.root.Json(),
                                        [](const Guess& other) { return other.root.Json(); });
    same == guesses.end() ? guesses.push_back(std::move(guess))
                          : same->starts.push_back(guess.starts[0]);
  }
  // Those with dimensions stand for the most shapes.
  std::ranges::stable_partition(guesses,
                                [](const Guess& guess) { return !guess.starts[0].empty(); });
  guesses.resize(std::min(guesses.size(), kMostGuesses));
  return guesses;
}

}  // namespace npusan::sweep
