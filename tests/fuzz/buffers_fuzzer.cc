// What probes leave in memory that a faulty kernel can overwrite: our pages and the vendor's slots.
// Whatever they hold, the collector must write a sound trace.
#include <fuzzer/FuzzedDataProvider.h>

#include "common/trace/trace.h"
#include "common/vendor/slot_collector.h"
#include "recorder/collector/page_collector.h"
#include "tests/fuzz/fuzzing.h"

namespace npusan::fuzz {
namespace {

constexpr uint64_t kLaunch = 1;

// An ELF with a manifest of one kernel, K. The one section is also the table of section names.
std::string ImageWithOurProbes() {
  const std::string contents =
      std::string(probes::kManifestSection, sizeof probes::kManifestSection) + '\n' +
      Manifest{{{"K", 0, 1}}}.ToText();
  struct {
    Elf64_Ehdr header{.e_ident = ELFMAG, .e_shoff = sizeof header, .e_shnum = 1};
    Elf64_Shdr section{.sh_offset = sizeof header + sizeof section};
  } start;
  start.section.sh_size = contents.size();
  return std::string(reinterpret_cast<const char*>(&start), sizeof start) + contents;
}

void CollectPages(FuzzedDataProvider& input, TraceWriter& writer) {
  constexpr uint32_t kPages = 4;
  static auto& pool = *static_cast<probes::PagePool*>(mmap(nullptr, sizeof(probes::PagePool),
                                                           PROT_READ | PROT_WRITE,
                                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  static const std::string image = ImageWithOurProbes();
  recorder::KernelCatalog kernels(writer, "");
  kernels.AddImage(1, image);
  kernels.AddKernel(1, 1, {}, "K");
  kernels.AddLaunch(kLaunch, 1, input.ConsumeBool());
  Require(kernels.ImageOfLaunch(kLaunch) != nullptr, "the launch has probes");
  recorder::PageCollector collector(pool, writer, kernels);
  // Mostly a value that makes sense, and now and then any.
  const auto usually = [&](uint32_t usual) {
    return input.ConsumeIntegral<uint8_t>() < 240 ? usual : input.ConsumeIntegral<uint32_t>();
  };
  pool.pages_taken = kPages;
  pool.pages_ever_used = usually(kPages);
  for (uint32_t index = 0; index < kPages; ++index) {
    probes::Page& page = pool.pages[index];
    std::memset(&page, 0, sizeof page);
    pool.states[index] = usually(probes::kFull);
    page.launch = usually(kLaunch);
    page.core = usually(0);
    page.number = usually(index);
    page.serial = usually(index);
    page.is_last = usually(index + 1 == kPages);
    page.used = usually(input.ConsumeData(page.words, 8 * input.ConsumeIntegral<uint8_t>()) / 8);
  }
  for (const bool is_end : {false, true}) {
    collector.Find(is_end);
    collector.Take();
  }
  collector.Finish();
}

// Records of known types that name the first core, with any other bytes.
std::string PlausibleRecords(FuzzedDataProvider& input, const vendor::Layout& layout,
                             uint64_t& count) {
  std::string records;
  while (input.remaining_bytes() != 0) {
    const vendor::RecordInfo& info =
        vendor::kRecords[input.ConsumeIntegral<uint8_t>() % std::size(vendor::kRecords)];
    if (vendor::FindRecord(layout, Index(info.type)) == nullptr) continue;
    std::string body(info.form.bytes[layout], '\0');
    input.ConsumeData(body.data(), body.size());
    body.replace(info.form.location_at + vendor::kLocationBytes, 2, 2, '\0');
    for (int copies = input.ConsumeBool() ? 2 : 1; copies > 0; --copies, ++count) {
      records.append(reinterpret_cast<const char*>(&info.type), vendor::kTypeBytes) += body;
    }
  }
  return records;
}

void CollectSlot(FuzzedDataProvider& input, TraceWriter& writer) {
  const vendor::Layout& layout =
      vendor::kLayouts[input.ConsumeIntegral<uint8_t>() % vendor::kLayouts.size()];
  vendor::SlotBytes slot{.ending =
                             static_cast<vendor::Ending>(input.ConsumeIntegral<uint8_t>() % 4)};
  std::string head;
  std::string records;
  if (input.ConsumeBool()) {
    slot.kind = input.ConsumeBool() ? CoreKind::kCube : CoreKind::kVector;
    head = input.ConsumeBytesAsString(layout.slot_head_bytes);
    records = input.ConsumeRemainingBytesAsString();
  } else {
    uint64_t count = 0;
    records = PlausibleRecords(input, layout, count);
    const vendor::SlotCounters counters{count, count, records.size(), records.size()};
    head.assign(reinterpret_cast<const char*>(&counters), sizeof counters);
    head.resize(layout.slot_head_bytes);
  }
  slot.head = head;
  slot.records = records;
  vendor::SlotCollector(writer, layout, [&](const vendor::Location&) {
    return writer.AddStack({});
  }).Add(kLaunch, 0, slot, 0);
}

void Collect(FuzzedDataProvider input) {
  std::string file;
  TraceWriter writer([&](std::string_view bytes) { file += bytes; });
  const bool is_ours = input.ConsumeBool();
  is_ours ? CollectPages(input, writer) : CollectSlot(input, writer);
  writer.Finish(0);
  const auto trace = Trace::Parse(file);
  Require(trace.ok(), "the trace opens");
  Require(is_ours || (*trace)->gaps.empty(), "an accepted slot reads back");
  InstructionCursor cursor;
  const std::vector<InstructionChunk> chunks = ChunksIn((*trace)->index);
  cursor.Start((*trace)->sites, chunks);
  for (Instruction instruction; cursor.Next(instruction) != nullptr;) {
  }
}

}  // namespace
}  // namespace npusan::fuzz

NPUSAN_FUZZ_TARGET(input) {
  npusan::fuzz::Collect({reinterpret_cast<const uint8_t*>(input.data()), input.size()});
}
