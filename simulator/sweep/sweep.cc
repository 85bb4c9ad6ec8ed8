#include "simulator/sweep/sweep.h"

#include <chrono>

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/system/files.h"
#include "simulator/cases/refusal.h"
#include "simulator/sweep/finding_groups.h"
#include "simulator/sweep/guesses.h"
#include "simulator/sweep/shrink.h"
#include "simulator/sweep/summary.h"

namespace npusan::sweep {
namespace {

namespace fs = std::filesystem;
using operators::Field;
using operators::Must;
using operators::Refusal;

// A file with other contents may be the user's, or an earlier finding's, so it stays.
std::string Save(const fs::path& folder, const std::string& name, const std::string& text) {
  std::error_code error;
  fs::create_directories(folder, error);
  for (int number = 1;; ++number) {
    const fs::path file = folder / Cat(name, number == 1 ? "" : Cat("-", number), ".json");
    if (!fs::exists(file, error)) Must(WriteFile(file, text));
    if (ReadFile(file).value_or("") == text) return file;
  }
}

// A saved case must not need the sweep's options.
void AddOptions(const SweepOptions& options, Field& root) {
  if (!options.reference.empty())
    root.Set("reference", Field::Quoted(fs::absolute(options.reference)));
  for (const std::string& flag : options.request.flags) {
    if (flag.starts_with("--cce-auto-sync=")) {
      const bool is_on = Must(compiler::ParseOptions({flag, "--print-link-flags"})).auto_sync;
      root.Set("auto_sync", is_on ? "true" : "false");
    }
    if (!compiler::StartsWithOneOf(flag, {"-D", "-I"})) continue;
    const char* key = flag[1] == 'D' ? "define" : "include";
    if (root.Find(key) == nullptr) root.Set(key, "[]");
    root.At(key).Append(
        Field::Quoted(flag[1] == 'D' ? flag.substr(2) : fs::absolute(flag.substr(2)).string()));
  }
}

class Sweeper {
 public:
  Sweeper(const SweepOptions& options, const std::optional<Field>& root, const Check& check)
      : options_(options),
        op_(options.request, root ? &*root : nullptr, options.choice.jobs),
        runner_(op_, cases_, !root, check),
        summary_{.name = op_.definition().name, .seed = options.choice.seed} {
    root ? AddCase(*root, {}) : Guess();
  }

  Results Run() {
    const std::vector<Chosen> chosen = Choose();
    std::vector<const ShapeRunner::Outcome*> outcomes(chosen.size());
    size_t done = 0;
    const auto is_late = Deadline(0.85);
    operators::ForEachInParallel(chosen.size(), options_.choice.jobs, [&](size_t i) {
      if (i > 0 && is_late()) return;
      outcomes[i] = &runner_.Run(chosen[i].point);
      const std::lock_guard lock(mutex_);
      AddFindings(chosen[i], outcomes[i]->results.findings, groups_);
      Show(Cat(++done, " of ", Count(chosen.size(), "shape"), ", ",
               Count(groups_.size(), "finding")));
    });
    for (size_t i = 0; i < chosen.size(); ++i) {
      const auto& [point, tiled] = chosen[i];
      summary_.Add(tiled, cases_[point.space].Describe(point.values), outcomes[i]);
      if (outcomes[i] != nullptr && outcomes[i]->refusal.empty()) ran_.insert(point);
    }
    if (ran_.empty()) throw Refusal(outcomes[0]->refusal);
    ShrinkAll();
    Results results{{summary_.Finish(runner_.coverage(), op_.project())}, SaveFindings()};
    results.traces[0].name = options_.request.source;
    for (Result& finding : results.findings) finding.traces = {results.traces[0].name};
    return results;
  }

 private:
  // A test of whether a step has used its share of the time that is left when it starts.
  std::function<bool()> Deadline(double share) const {
    using Clock = std::chrono::steady_clock;
    const std::chrono::duration<double> whole(options_.seconds);
    const auto now = Clock::now();
    const auto end = now + share * (start_ + whole - now);
    return [this, end] { return options_.seconds != 0 && Clock::now() > end; };
  }

  void Show(const std::string& line) const {
    if (options_.on_progress) options_.on_progress(line);
  }

  void AddCase(Field root, const std::vector<Values>& starts) {
    AddOptions(options_, root);
    const size_t index = cases_.size();
    Space& space = spaces_.emplace_back(Space{cases_.emplace_back(root, op_.definition()).axes()});
    space.admits = [this, index](const Values& values) {
      return cases_[index].Admits(values, options_.most_elements);
    };
    for (const Values& start : starts) {
      for (const int64_t types : space.axes[0].listed) {
        Values& values = space.starts.emplace_back(start);
        values.insert(values.begin(), types);
      }
    }
  }

  void Guess() {
    Show("running the tiling tests");
    const operators::Definition& definition = op_.definition();
    std::string first_refusal;
    const auto takes = [&](const Field& root) {
      std::string refusal;
      try {
        const size_t combination = operators::CombinationsFor(root, definition)[0];
        refusal = op_.Tile({root, definition, combination}).refusal;
      } catch (const Refusal& error) {
        refusal = error.what();
      }
      if (first_refusal.empty()) first_refusal = refusal;
      return refusal.empty();
    };
    const std::vector<wire::Call> tested = op_.TestedCalls();
    for (const auto& [root, starts] : GuessCases(definition, tested, takes)) {
      const std::string file = Save(options_.folder, "guess", root.Document());
      summary_.guesses.push_back(file);
      AddCase(Field::Read(file), starts);
    }
    if (!cases_.empty()) return;
    throw Refusal(Cat("found no shape that ", definition.name, " takes in ",
                      Count(tested.size(), "tiling test"), " and among the usual ones (",
                      first_refusal, "); give it a --case, which npusan case can start for you"));
  }

  // Outputs count towards the limit too, and are known only now.
  bool Fits(const ShapeRunner::Plan& plan) const {
    return plan.tiling.refusal.empty() && plan.tiled.elements <= options_.most_elements;
  }

  std::vector<Chosen> Choose() {
    Show("choosing shapes");
    std::atomic<bool> has_any = false;
    const auto is_late = Deadline(0.3);
    const auto tile = [&](const Point& point) -> std::optional<Tiled> {
      if (has_any && is_late()) return std::nullopt;
      const ShapeRunner::Plan& plan = runner_.Tile(point);
      const std::lock_guard lock(mutex_);
      summary_.Add(point, cases_[point.space].Describe(point.values), plan.tiling, Fits(plan));
      if (!Fits(plan)) return std::nullopt;
      has_any = true;
      return plan.tiled;
    };
    std::vector<Chosen> chosen = ChooseShapes(spaces_, tile, options_.choice);
    if (!chosen.empty()) return chosen;
    const std::string refusal = summary_.CommonestRefusal();
    throw Refusal(!refusal.empty()
                      ? op_.definition().name + " refuses every shape, such as " + refusal
                      : Cat("no shape meets the constraints with at most ", options_.most_elements,
                            " elements, which --max-elements raises"));
  }

  // A smaller shape may show another fault, which is then shrunk too.
  void ShrinkAll() {
    constexpr size_t kMostRuns = 60;
    for (std::set<std::string> shrunk; shrunk.size() < groups_.size();) {
      std::vector<std::pair<std::string, Chosen>> work;
      for (const auto& [name, group] : groups_) {
        if (shrunk.insert(name).second) work.emplace_back(name, group.smallest);
      }
      size_t done = 0;
      operators::ForEachInParallel(work.size(), options_.choice.jobs, [&](size_t i) {
        const auto& [name, start] = work[i];
        const auto shows = [&, &name = name](const Point& point) {
          try {
            return Shows(point, name);
          } catch (const Refusal&) {
            // A shape for which the case has no meaning must not cost the findings.
            return false;
          }
        };
        Shrink(spaces_[start.point.space], start.point, shows, kMostRuns);
        const std::lock_guard lock(mutex_);
        Show(Cat("shrinking: ", ++done, " of ", Count(work.size(), "finding")));
      });
    }
  }

  bool Shows(const Point& point, const std::string& name) {
    if (Deadline(1)()) return false;
    const ShapeRunner::Plan& plan = runner_.Tile(point);
    if (!Fits(plan) || !summary_.images.contains({plan.tiled.types, plan.tiled.key})) return false;
    const std::vector<Result>& findings = runner_.Run(point).results.findings;
    const std::lock_guard lock(mutex_);
    AddFindings({point, plan.tiled}, findings, groups_);
    return std::ranges::count(findings, name, GroupName) != 0;
  }

  // Each finding is reported as its saved case shows it.
  std::vector<Result> SaveFindings() {
    std::map<Point, std::pair<std::string, Results>> saved;
    std::vector<Result> findings;
    for (const auto& [name, group] : groups_) {
      const Point& point = group.smallest.point;
      const std::string shape = cases_[point.space].Describe(point.values);
      auto& [file, results] = saved[point];
      if (file.empty()) {
        const std::string text = runner_.CaseOf(point).Document();
        file = Save(options_.folder, group.finding.kind, text);
        results = runner_.Run(point, text, file).results;
      }
      const auto again = std::ranges::find(results.findings, name, GroupName);
      Result& finding =
          findings.emplace_back(again == results.findings.end() ? group.finding : *again);
      const size_t count =
          std::ranges::count_if(group.points, [&](const Point& one) { return ran_.contains(one); });
      finding.message += count == 0 ? " (found while shrinking)"
                                    : Cat(" (in ", count, " of ", Count(ran_.size(), "shape"), ")");
      finding.scope.tiling_keys.assign(group.keys.begin(), group.keys.end());
      CitedFrame frame{
          {.file = file, .line = 2}, file, "\"comment\": " + Field::Quoted(shape) + ","};
      finding.locations.push_back({.role = "smallest case", .frames = {frame}});
    }
    return findings;
  }

  const SweepOptions& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  operators::Operator op_;
  std::vector<SweepCase> cases_;
  std::vector<Space> spaces_;
  ShapeRunner runner_;
  std::mutex mutex_;
  Summary summary_;
  FindingGroups groups_;
  std::set<Point> ran_;
};

}  // namespace

Results Sweep(const SweepOptions& options, const Check& check) {
  std::optional<Field> root;
  if (!options.case_file.empty()) root = Field::Read(options.case_file);
  if (!options.reference.empty()) Must(ReadFile(options.reference));
  if (options.on_progress) options.on_progress("compiling the host code");
  return Sweeper(options, root, check).Run();
}

}  // namespace npusan::sweep
