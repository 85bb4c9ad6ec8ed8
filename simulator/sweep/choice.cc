#include "simulator/sweep/choice.h"

#include <bit>
#include <deque>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "simulator/cases/parallel.h"

namespace npusan::sweep {
namespace {

// The standard fixes this engine's numbers but not its distributions, so none is used.
class Dice {
 public:
  Dice(uint64_t seed, uint32_t cores) : engine_(seed), cores_(cores) {}

  int64_t Below(int64_t end) { return static_cast<int64_t>(engine_() % end); }

  // Kernels go wrong beside the sizes of their blocks, repeats and tiles, and of the chip.
  int64_t ValueOf(const Axis& axis, int64_t most, bool is_aligned) {
    const int64_t last = axis.PositionOf(most);
    if (!axis.listed.empty() || axis.low < 0) return axis.At(Below(last + 1));
    for (int attempt = 0; attempt < 8; ++attempt) {
      const int64_t units[] = {1, 8, 16, 32, 64, cores_, cores_ / 2, 0, 0, 0};
      const int64_t unit = units[Below(std::size(units))];
      const int64_t round =
          unit == 0 ? std::bit_floor<uint64_t>(AnySize(most)) : unit * AnySize(most / unit);
      const int64_t value = round + (is_aligned ? 0 : (Below(3) - 1) * axis.step);
      if (value >= axis.low && value <= most) return axis.At(axis.PositionOf(value));
    }
    return axis.At(Below(last + 1));
  }

 private:
  // Each power of two is as likely as the next.
  int64_t AnySize(int64_t most) {
    if (most <= 1) return 1;
    const int64_t power = int64_t{1} << Below(std::bit_width<uint64_t>(most));
    return power + Below(std::min(power, most - power + 1));
  }

  std::mt19937_64 engine_;
  int64_t cores_;
};

// Shapes that share an image.
struct Group {
  std::deque<Point> edges;
  std::deque<Point> others;
  size_t taken = 0;
};

class Chooser {
 public:
  Chooser(const std::vector<Space>& spaces, const Tiler& tile, const ChoiceOptions& options)
      : spaces_(spaces), tile_(tile), options_(options), dice_(options.seed, options.cores) {}

  std::vector<Chosen> Choose() {
    constexpr size_t kRounds = 4, kLeastDraws = 32;
    const size_t draws = std::max(kLeastDraws, (options_.count + 50) / spaces_.size());
    for (size_t round = 0; round < kRounds; ++round) {
      std::vector<Point> points;
      for (size_t space = 0; space < spaces_.size(); ++space) {
        if (round == 0) AddCorners(space, kRounds * draws, points);
        for (size_t i = 0; i < draws; ++i) points.push_back(Draw(space, round));
      }
      Keep(points);
    }
    FindEdges();
    return Pick();
  }

 private:
  const std::optional<Tiled>& Tile(const Point& point) {
    return tiled_.Get(point, [&] {
      return spaces_[point.space].admits(point.values) ? tile_(point) : std::nullopt;
    });
  }

  void Keep(const std::vector<Point>& points) {
    operators::ForEachInParallel(points.size(), options_.jobs, [&](size_t i) { Tile(points[i]); });
    for (const Point& point : points) {
      if (!Tile(point) || !seen_.insert(point).second) continue;
      accepted_.push_back(point);
      by_key_[{point.space, Tile(point)->key}].push_back(point);
    }
  }

  // All of a space that has at most so many points. Of a larger one, each axis's ends and choices.
  void AddCorners(size_t index, size_t most, std::vector<Point>& points) const {
    const Space& space = spaces_[index];
    Point least{index};
    double total = 1;
    for (const Axis& axis : space.axes) {
      least.values.push_back(axis.At(0));
      total *= axis.count();
    }
    std::vector<Point> corners{least};
    for (size_t at = 0; at < space.axes.size(); ++at) {
      const Axis& axis = space.axes[at];
      const size_t bases = total <= most ? corners.size() : 1;
      const int64_t first = total <= most || !axis.is_size ? 1 : axis.count() - 1;
      for (int64_t position = first; position < axis.count(); ++position) {
        for (size_t base = 0; base < bases; ++base)
          corners.push_back(corners[base].With(at, axis.At(position)));
      }
    }
    points.insert(points.end(), corners.begin(), corners.end());
    for (const Values& start : space.starts) points.push_back({index, start});
  }

  // An operator may take few shapes, and have a key for fewer. So later rounds mostly vary the
  // shapes that it took, and each key is as likely as the next.
  Point Draw(size_t index, size_t round) {
    constexpr int kMostAttempts = 100;
    const Space& space = spaces_[index];
    const bool is_aligned = dice_.Below(4) == 0;
    Point point{index, Values(space.axes.size())};
    const auto redraw = [&](size_t at, bool is_smaller) {
      const Axis& axis = space.axes[at];
      const int64_t most =
          is_smaller && axis.is_size ? point.values[at] : axis.At(axis.count() - 1);
      point.values[at] = dice_.ValueOf(axis, most, is_aligned);
    };
    std::vector<const std::vector<Point>*> parents;
    for (const auto& [key, points] : by_key_) {
      if (key.first == index && round > 0) parents.push_back(&points);
    }
    if (dice_.Below(3) == 0 || (parents.empty() && space.starts.empty())) {
      for (size_t at = 0; at < space.axes.size(); ++at) redraw(at, false);
    } else if (parents.empty()) {
      point.values = space.starts[dice_.Below(std::ssize(space.starts))];
    } else {
      const std::vector<Point>& points = *parents[dice_.Below(std::ssize(parents))];
      point = points[dice_.Below(std::ssize(points))];
    }
    for (int attempt = 0; attempt < kMostAttempts && !space.axes.empty(); ++attempt) {
      // Most shapes that are not admitted are too large.
      const size_t at = dice_.Below(std::ssize(space.axes));
      redraw(at, attempt > 0 && dice_.Below(4) != 0);
      if (!seen_.contains(point) && space.admits(point.values)) break;
    }
    return point;
  }

  // The two neighbours along an axis, above `base`, between which is_alike stops holding.
  std::vector<Point> Bisect(const Point& base, size_t at,
                            const std::function<bool(const Tiled&)>& is_alike) {
    const Axis& axis = spaces_[base.space].axes[at];
    int64_t alike = axis.PositionOf(base.values[at]), other = axis.count();
    const auto point = [&](int64_t position) { return base.With(at, axis.At(position)); };
    while (other - alike > 1) {
      const int64_t middle = alike + (other - alike) / 2;
      (Tile(point(middle)) && is_alike(*Tile(point(middle))) ? alike : other) = middle;
    }
    if (other == axis.count() || !Tile(point(other))) return {};
    return {point(alike), point(other)};
  }

  const Point& Smallest(const auto& points) {
    return *std::ranges::min_element(points, {},
                                     [&](const Point& one) { return Tile(one)->elements; });
  }

  // Finds where the key changes, where a block is added and where all cores are in use.
  void FindEdges() {
    constexpr size_t kMostBases = 24;
    std::vector<Point> bases;
    bases.reserve(2 * by_key_.size());
    for (const auto& [key, points] : by_key_) bases.push_back(Smallest(points));
    for (const auto& [key, points] : by_key_) bases.push_back(points.back());
    bases.resize(std::min(bases.size(), kMostBases));
    uint64_t most_blocks = 0;
    for (const Point& point : accepted_) most_blocks = std::max(most_blocks, Tile(point)->blocks);
    std::vector<std::vector<Point>> found(bases.size());
    operators::ForEachInParallel(bases.size(), options_.jobs, [&](size_t i) {
      const Tiled base = *Tile(bases[i]);
      const std::function<bool(const Tiled&)> tests[] = {
          [&](const Tiled& other) { return other.key == base.key; },
          [&](const Tiled& other) { return other.blocks == base.blocks; },
          [&](const Tiled& other) {
            return other.blocks < most_blocks || base.blocks == most_blocks;
          }};
      for (const auto& test : tests) {
        for (size_t at = 0; at < bases[i].values.size(); ++at) {
          if (!spaces_[bases[i].space].axes[at].is_size) continue;
          for (const Point& point : Bisect(bases[i], at, test)) found[i].push_back(point);
        }
      }
    });
    for (const std::vector<Point>& points : found) {
      edges_.insert(points.begin(), points.end());
      Keep(points);
    }
  }

  // Each group costs a compilation, so there are more than cover the keys and types only if each
  // gets some shapes.
  std::vector<Group> MakeGroups() {
    constexpr size_t kLeastShapes = 10;
    std::map<std::pair<size_t, uint64_t>, Group> all;
    for (const Point& point : accepted_) {
      Group& group = all[{Tile(point)->types, Tile(point)->key}];
      (edges_.contains(point) ? group.edges : group.others).push_back(point);
    }
    std::vector<Group> groups;
    std::set<uint64_t> keys;
    std::set<size_t> types;
    const size_t least = accepted_.size() <= options_.count ? 0 : kLeastShapes;
    for (int pass = 0; pass < 4; ++pass) {
      for (auto& [name, group] : all) {
        const bool is_new_key = !keys.contains(name.second),
                   has_new_types = !types.contains(name.first);
        const bool is_wanted[] = {is_new_key && has_new_types, is_new_key, has_new_types,
                                  (groups.size() + 1) * least <= options_.count};
        if (!is_wanted[pass] || (group.edges.empty() && group.others.empty())) continue;
        keys.insert(name.second);
        types.insert(name.first);
        groups.push_back(std::exchange(group, {}));
      }
    }
    for (Group& group : groups) {
      if (group.others.empty()) continue;
      std::swap(group.others[0], const_cast<Point&>(Smallest(group.others)));
    }
    return groups;
  }

  std::vector<Chosen> Pick() {
    std::vector<Group> groups = MakeGroups();
    std::vector<Chosen> chosen;
    for (size_t before = 1; before != chosen.size();) {
      before = chosen.size();
      for (Group& group : groups) {
        const bool takes_edge =
            group.others.empty() || (group.taken++ % 3 == 1 && !group.edges.empty());
        std::deque<Point>& points = takes_edge ? group.edges : group.others;
        if (points.empty() || chosen.size() == options_.count) continue;
        chosen.push_back({points.front(), *Tile(points.front())});
        points.pop_front();
      }
    }
    return chosen;
  }

  const std::vector<Space>& spaces_;
  const Tiler& tile_;
  ChoiceOptions options_;
  Dice dice_;
  operators::Memo<std::optional<Tiled>, Point> tiled_;
  std::vector<Point> accepted_;
  std::set<Point> seen_;  // The same.
  std::set<Point> edges_;
  std::map<std::pair<size_t, uint64_t>, std::vector<Point>> by_key_;  // By space and key.
};

}  // namespace

std::vector<Chosen> ChooseShapes(const std::vector<Space>& spaces, const Tiler& tile,
                                 const ChoiceOptions& options) {
  if (spaces.empty()) return {};
  return Chooser(spaces, tile, options).Choose();
}

}  // namespace npusan::sweep
