// The page of `npusan memory`: a chart and the tables, with no script.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "analyzer/report/markup.h"
#include "analyzer/text.h"
#include "analyzer/views/memory/memory_tables.h"
#include "npusan/page.h"

namespace npusan {
namespace {

using Sample = HeapReport::Sample;

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
)";

// Added to the style of the report's page.
constexpr const char* kStyle = R"(
body { height: auto; }
article { max-width: 1160px; width: 100%; margin: 0 auto; }
article p { margin: 2px 0; overflow-wrap: anywhere; }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 10px; text-align: right; white-space: nowrap; border-bottom: 1px solid var(--line); }
th { color: var(--faint); font-weight: 400; }
tr > :last-child { text-align: left; white-space: normal; overflow-wrap: anywhere; width: 100%; min-width: 14em; }
svg .grid { stroke: var(--line); }
svg .reserved { fill: none; stroke: var(--faint); stroke-width: 1.5; stroke-dasharray: 5 3; }
svg .peak { fill: var(--red); }
ul { list-style: none; margin: 4px 0; padding: 0; font-size: 13px; overflow-wrap: anywhere; }
li::before { content: ""; display: inline-block; width: 14px; height: 10px; margin-right: 8px; background: var(--series); }
li.reserved::before { height: 4px; border-top: 2px dashed var(--faint); background: none; }
svg path { fill: var(--series); }
.s0 { --series: #d55e00; } .s1 { --series: #0072b2; } .s2 { --series: #009e73; }
.s3 { --series: #e69f00; } .s4 { --series: #cc79a7; } .s5 { --series: #9aa4af; }
)";

// The least of 1, 2 or 5 times a power of ten that divides `range` into at most 8 parts.
double TickOf(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 8)));
  for (const double factor : {1, 2, 5}) {
    if (range / (factor * power) <= 8) return factor * power;
  }
  return 10 * power;
}

std::string Duration(double microseconds) {
  return microseconds >= 1e6   ? absl::StrFormat("%g s", microseconds / 1e6)
         : microseconds >= 1e3 ? absl::StrFormat("%g ms", microseconds / 1e3)
                               : absl::StrFormat("%g µs", microseconds);
}

class Chart {
 public:
  Chart(const HeapReport& heap, Axis axis, Moment end)
      : heap_(heap), axis_(axis), samples_(heap.samples[axis]), end_(end[axis]) {
    // Before the first allocation and after the last free there is nothing to look at.
    begin_ = samples_.front().position;
    if (samples_.back().reserved == 0) end_ = samples_.back().position;
    end_ = std::max(end_, begin_ + 1);
    // A pool that is far larger than what is in use would flatten the rest.
    shows_reserved_ = heap.peak_reserved <= 4 * heap.peak || heap.peak == 0;
    top_ = 1.08 * static_cast<double>(
                      std::max({heap.peak, shows_reserved_ ? heap.peak_reserved : 0, uint64_t{8}}));
  }

  std::string Draw() {
    svg_ = absl::StrFormat(R"(<svg viewBox="0 0 %d %d" role="img" aria-label="Device memory">)",
                           kWidth, kHeight);
    DrawSteps();
    DrawAxes();
    // Each series is drawn from the floor up to its top, the highest first.
    for (size_t series = Sample::kSeries; series-- > 0;) {
      if (!Shows(series)) continue;
      const std::string top = Staircase([&](const Sample& sample) {
        return std::accumulate(sample.bytes.begin(), sample.bytes.begin() + series + 1,
                               uint64_t{0});
      });
      svg_ += absl::StrFormat(R"(<path class="s%d" d="%sV%dZ"><title>%s</title></path>)", series,
                              top, kBottom, Escaped(NameOf(series)));
    }
    if (shows_reserved_) {
      svg_ +=
          Cat(R"(<path class="reserved" d=")", Staircase(std::mem_fn(&Sample::reserved)), R"("/>)");
    }
    const double x = X(heap_.peak_moment[axis_]), y = Y(heap_.peak);
    svg_ += absl::StrFormat(R"(<circle class="peak" cx="%.1f" cy="%.1f" r="4"/>)", x, y);
    const bool is_right = x > kWidth / 2.0;
    Label(x + (is_right ? -8 : 8), y - 6, "peak " + Bytes(heap_.peak),
          is_right ? "alarm end" : "alarm start");
    return Cat("<h3>", axis_ == kByTime ? "Over time" : "Call by call", "</h3>\n", svg_, "</svg>\n",
               axis_ == kByTime ? "" : Legend());
  }

 private:
  static constexpr int kWidth = 1100, kHeight = 270;
  static constexpr int kLeft = 78, kRight = kWidth - 24, kTop = 22, kBottom = kHeight - 26;

  double X(uint64_t position) const {
    const auto share = static_cast<double>(std::clamp(position, begin_, end_) - begin_) /
                       static_cast<double>(end_ - begin_);
    return kLeft + share * (kRight - kLeft);
  }
  double Y(uint64_t bytes) const {
    return kBottom - static_cast<double>(bytes) / top_ * (kBottom - kTop);
  }

  bool Shows(size_t series) const {
    return std::ranges::any_of(samples_,
                               [&](const Sample& sample) { return sample.bytes[series] != 0; });
  }
  std::string NameOf(size_t series) const {
    return series < heap_.charted.size() ? heap_.charted[series] : "all other call sites";
  }

  void Label(double x, double y, const std::string& text, const char* style) {
    svg_ += absl::StrFormat(R"(<text x="%.1f" y="%.1f" class="%s">%s</text>)", x, y, style,
                            Escaped(text));
  }

  std::string Staircase(auto bytes_of) const {
    std::string path = Cat("M", kLeft, " ", kBottom);
    for (const Sample& sample : samples_) {
      path += absl::StrFormat("H%.1fV%.1f", X(sample.position), Y(bytes_of(sample)));
    }
    return Cat(path, "H", kRight);
  }

  void DrawSteps() {
    constexpr double kLabelWidth = 64;
    double free_from = 0;
    for (size_t i = 0; i < heap_.steps.size(); ++i) {
      const HeapReport::StepUse& step = heap_.steps[i];
      const double left = X(step.begin[axis_]), width = X(step.end[axis_]) - left;
      if (i % 2 == 0 && width >= 2) {
        svg_ += absl::StrFormat(R"(<rect class="lane" x="%.1f" y="0" width="%.1f" height="%d"/>)",
                                left, width, kBottom);
      }
    }
    for (const HeapReport::StepUse& step : heap_.steps) {
      const double middle = (X(step.begin[axis_]) + X(step.end[axis_])) / 2;
      if (middle < free_from) continue;
      Label(middle, 14, Cat("step ", step.number), "note");
      free_from = middle + kLabelWidth;
    }
  }

  void DrawAxes() {
    const auto tick = static_cast<uint64_t>(std::exp2(std::floor(std::log2(top_ / 3))));
    for (uint64_t i = 0; static_cast<double>(i) * static_cast<double>(tick) <= top_; ++i) {
      const double y = Y(i * tick);
      svg_ += absl::StrFormat(R"(<line class="grid" x1="%d" x2="%d" y1="%.1f" y2="%.1f"/>)", kLeft,
                              kRight, y, y);
      Label(kLeft - 8, y + 4, Bytes(i * tick), "note end");
    }
    const auto spacing =
        static_cast<uint64_t>(std::max(TickOf(static_cast<double>(end_ - begin_)), 1.0));
    for (uint64_t i = begin_ / spacing + 1; i <= end_ / spacing; ++i) {
      Label(
          X(i * spacing), kBottom + 17,
          axis_ == kByTime ? Duration(static_cast<double>(i * spacing)) : Cat("call ", i * spacing),
          "note");
    }
  }

  std::string Legend() const {
    std::string items =
        shows_reserved_ ? R"(<li class="reserved">reserved from the runtime</li>)" : "";
    for (size_t series = Sample::kSeries; series-- > 0;) {
      if (Shows(series))
        items += Cat("<li class=\"s", series, "\">", Escaped(NameOf(series)), "</li>");
    }
    return Cat("<ul>", items, "</ul>\n");
  }

  const HeapReport& heap_;
  Axis axis_;
  const std::vector<Sample>& samples_;
  uint64_t begin_ = 0;
  uint64_t end_;
  double top_ = 0;
  bool shows_reserved_ = true;
  std::string svg_;
};

std::string HtmlOf(const MemoryTable& table) {
  std::string html = Cat("<h3>", Escaped(table.title), "</h3>\n<table>\n");
  for (const auto& row : table.rows) {
    const char* tag = &row == table.rows.data() ? "th" : "td";
    html += "<tr>";
    for (const std::string& cell : row) html += Cat("<", tag, ">", Escaped(cell), "</", tag, ">");
    html += "</tr>\n";
  }
  return Cat(html, "</table>\n",
             table.rows_left_out == 0
                 ? ""
                 : Cat("<p class=\"faint\">and ", table.rows_left_out, " more; see --top</p>\n"));
}

}  // namespace

std::string HtmlOf(const MemoryReport& report, size_t rows) {
  const std::string name = Escaped(report.trace_name);
  std::string html =
      Cat(kHead, "<title>npusan memory: ", name, "</title>\n<style>", kPageStyle, kStyle,
          "</style>\n</head>\n<body>\n<header><h1>npusan memory</h1><span class=\"faint\">", name,
          "</span></header>\n<div id=\"notices\">");
  for (const std::string& gap : report.gaps) {
    html += Cat("<div class=\"incomplete\">Incomplete: ", Escaped(gap), "</div>");
  }
  html += "</div>\n";
  for (const HeapReport& heap : report.heaps) {
    html += Cat("<article>\n<h2>", Escaped(TitleOf(heap)), "</h2>\n");
    for (const std::string& sentence : SummaryOf(heap))
      html += Cat("<p>", Escaped(sentence), "</p>\n");
    for (const Axis axis : {kByTime, kByCall}) html += Chart(heap, axis, report.end).Draw();
    for (const MemoryTable& table : TablesOf(heap, rows)) html += HtmlOf(table);
    html += "</article>\n";
  }
  if (report.heaps.empty())
    html += "<article>The trace has no allocation of device memory.</article>\n";
  return html + "</body>\n</html>\n";
}

}  // namespace npusan
