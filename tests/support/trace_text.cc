#include "tests/support/trace_text.h"

#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/vendor/layout.h"
#include "tests/support/all_calls.h"

namespace npusan::testing {
namespace {

using absl::StrAppend;

std::string Quoted(const std::string& text) { return '"' + absl::CHexEscape(text) + '"'; }

void AppendSite(const Site& site, std::string& out) {
  StrAppend(&out, "site ", site.id, " ");
  if (site.record != nullptr) StrAppend(&out, "record ", std::string(site.record->layout->name));
  if (site.record == nullptr) StrAppend(&out, site.code, " ", std::string(site.name()));
  if (site.call != nullptr) {
    for (const auto& argument : site.call->arguments) StrAppend(&out, " ", std::string(argument));
  } else if (site.instruction != nullptr) {
    for (const Operand& operand : site.instruction->operands.first(
             std::min<size_t>(site.operand_count, site.instruction->operands.size()))) {
      StrAppend(&out, " ", std::string(operand.name));
    }
    for (const Type type : site.types) StrAppend(&out, " .", std::string(NameOf(type)));
  }
  for (const Frame& frame : site.frames) {
    StrAppend(&out, " < ", Quoted(frame.function), frame.library ? " library " : " ",
              Quoted(frame.file), ":", frame.line, ":", frame.column);
  }
  out += '\n';
}

void AppendEvent(const Site& site, const uint64_t* operands, std::span<const uint64_t> list,
                 std::string& out) {
  StrAppend(&out, site.id, ": ", absl::StrJoin(operands, operands + site.operand_count, " "),
            list.empty() ? "" : " | ", absl::StrJoin(list, " "), "\n");
}

void AppendDefinitions(const Trace& trace, std::string& out) {
  StrAppend(&out, "version ", trace.version, " label ", Quoted(trace.label), " status ",
            trace.exit_status.value_or(UINT32_MAX), "\n");
  if (const auto& chip = trace.chip) {
    StrAppend(&out, "chip ", trace.chip_name, " ", chip->architecture, " ", chip->cube_cores, " ",
              chip->vector_cores, " ", absl::StrJoin(chip->capacity, " "), "\n");
  }
  for (const std::string& gap : trace.gaps) StrAppend(&out, "loss ", Quoted(gap), "\n");
  for (const std::string& text : trace.texts) StrAppend(&out, "text ", Quoted(text), "\n");
  for (const auto& [file, source] : trace.sources) {
    StrAppend(&out, "source ", Quoted(file), " ", source.digest, " ",
              absl::StrJoin(source.line_digests, " ", absl::PairFormatter(":")), " ",
              Quoted(source.text.value_or("")), "\n");
  }
  for (const auto& [id, kernel] : trace.kernels) {
    StrAppend(&out, "kernel ", id, " ", Quoted(kernel.name), " ", kernel.probed, " ",
              kernel.cubes_per_block, " ", kernel.vectors_per_block, " ", Index(kernel.auto_sync),
              " ", Quoted(kernel.probe_layout), "\n");
  }
  for (const Site& site : trace.site_storage) AppendSite(site, out);
}

}  // namespace

std::string EventsText(const Trace& trace) {
  std::string out;
  AppendDefinitions(trace, out);
  for (const HostCall& call : AllCalls(trace)) {
    StrAppend(&out, "call ", call.process, "/", call.thread, " ");
    AppendEvent(*call.site, call.operands, call.list, out);
  }
  ChunkReader reader;
  for (const InstructionChunk& chunk : ChunksIn(trace.index)) {
    StrAppend(&out, "launch ", chunk.launch, " core ", chunk.core, " chunk ", chunk.number, "\n");
    reader.Start(chunk);
    for (ColumnDecoder::Event event; reader.Next(event);) {
      AppendEvent(*trace.sites[event.site], event.operands, event.list, out);
    }
  }
  return out;
}

std::string FindingsText(const Report& report) {
  std::multiset<std::string> lines;
  for (const Finding& finding : report.findings) {
    std::set<uint32_t> cited;
    for (const Site* site : finding.sites) {
      if (site == nullptr) continue;
      const auto own = std::ranges::find(site->frames, false, &Frame::library);
      cited.insert(own == site->frames.end() ? 0 : own->line);
    }
    lines.insert(absl::StrCat(finding.kind->severity == Severity::kError ? "error " : "warning ",
                              std::string(finding.kind->name), " ", absl::StrJoin(cited, " "),
                              "\n"));
  }
  return absl::StrJoin(lines, "");
}

}  // namespace npusan::testing
