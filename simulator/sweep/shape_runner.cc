#include "simulator/sweep/shape_runner.h"

#include "analyzer/report/case_findings.h"
#include "simulator/cases/child.h"

namespace npusan::sweep {
namespace {

namespace fs = std::filesystem;
using operators::Field;

// No shape that a sweep admits needs nearly as long.
constexpr uint32_t kMostSeconds = 60;

void MakeFilesAbsolute(Field& field, bool names_files = false) {
  names_files |= compiler::IsOneOf(field.key(), {"file", "expected", "reference", "include"});
  if (field.key() == "attributes") return;
  if (names_files && field.Is(Field::Kind::kText) &&
      !compiler::IsOneOf(field.Text(), {"nan", "inf", "-inf"})) {
    field.Become(Field::Quoted(fs::absolute(field.File()).lexically_normal()));
  }
  for (Field& part : field.parts()) MakeFilesAbsolute(part, names_files);
}

}  // namespace

const ShapeRunner::Plan& ShapeRunner::Tile(const Point& point) {
  return plans_.Get(point, [&] {
    Plan plan{cases_[point.space].At(point.values)};
    plan.tiling = op_.Tile(*plan.shapes);
    if (plan.tiling.refusal.empty()) plan.shapes->TakeShapes(plan.tiling);
    plan.tiled = {plan.tiling.key, plan.tiling.blocks, plan.shapes->CountElements(),
                  static_cast<size_t>(point.values[0])};
    return plan;
  });
}

Field ShapeRunner::CaseOf(const Point& point) {
  Field root = Tile(point).shapes->root();
  MakeFilesAbsolute(root);
  root.Set("comment", Field::Quoted(cases_[point.space].Describe(point.values)));
  std::ranges::stable_partition(root.parts(),
                                [](const Field& member) { return member.key() == "comment"; });
  return root;
}

const ShapeRunner::Outcome& ShapeRunner::Run(const Point& point) {
  return outcomes_.Get(point, [&] { return Launch(point, Tile(point).shapes->root()); });
}

ShapeRunner::Outcome ShapeRunner::Run(const Point& point, const std::string& text,
                                      const std::string& file) {
  return Launch(point, Field::Parse(text, file));
}

ShapeRunner::Outcome ShapeRunner::Launch(const Point& point, Field root) {
  const Plan& plan = Tile(point);
  const ScratchFolder scratch = operators::Must(ScratchFolder::Make());
  operators::Request request = op_.request();
  request.scratch = scratch.path();
  try {
    const operators::HostAnswer answer{&op_.definition(), operators::PaddedData(plan.tiling)};
    const operators::OperatorRun run(request, operators::WithTiling(std::move(root), plan.tiling),
                                     "", op_.builds(), &answer);
    const std::string trace = scratch.path() / "trace.npt";
    // The recorder waits for every child of its process, so each run has one of its own.
    Command record{{InstallRoot() / "bin/npusan", "record", "-o", trace},
                   {{"NPUSAN_SIMULATOR_THREADS", "1"}},
                   scratch.path() / "log"};
    if (request.checks_nan) record.words.emplace_back("--check-nan");
    std::ranges::copy(run.Command(kMostSeconds), std::back_inserter(record.words));
    operators::RunToLog(record);
    Outcome outcome{"", check_(run, trace), run.built().keys};
    if (are_guessed_ || plan.shapes->has_guessed_contents()) {
      DoubtFindings(are_guessed_ ? "the shapes and contents" : "the contents of the integer inputs",
                    outcome.results);
    }
    coverage_.AddImage(run.built().image);
    coverage_.AddTrace(trace);
    return outcome;
  } catch (const operators::Refusal& refusal) {
    return {refusal.what()};
  }
}

}  // namespace npusan::sweep
