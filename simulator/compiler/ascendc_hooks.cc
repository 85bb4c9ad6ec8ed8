#include "simulator/compiler/ascendc_hooks.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/system/files.h"
#include "simulator/compiler/source_files.h"

namespace npusan::compiler {
namespace {

constexpr size_t kNone = std::string::npos;

// Puts `code` behind the first `anchor` that follows each `scope`. In it, `@` is the namespace of
// the hooks.
struct Hook {
  const char* scope;
  const char* anchor;
  std::string code;
  bool is_everywhere = false;  // Behind each further anchor too, up to the end of the function.
};

struct Header {
  const char* name;
  std::vector<Hook> hooks;
};

constexpr char kRecordFilled[] = "usertag = -1;";
constexpr char kTakesOrigin[] = "addr.npusan_origin = ptr->npusan_origin;";

std::string Declaration(const char* memory) {
  return absl::StrCat("ptr->npusan_origin = @Declare(@kManaged, ", memory,
                      ", ptr->address, ptr->dataLen, ptr);");
}

std::string DeclarationInPool() {
  return "ptr->npusan_origin = @DeclareIn(tBufPoolImpl, @kManaged, GetPhyType(pos), ptr->address, "
         "ptr->dataLen, ptr);";
}

std::string PoolDeclaration(const char* call) {
  return absl::StrCat(call,
                      "@kPool, GetPhyType(T::poolPos), bufPool.tBufPoolImpl.startAddr_, len);");
}

std::vector<Hook> PipeHooks() {
  const char* const queue = "TPipe::InitBuffer(T& que, uint8_t num, uint32_t len)";
  const char* const buffer = "TPipe::InitBuffer(TBuf<pos>& buf, uint32_t len)";
  const std::string of_queue = Declaration("GetBufferPos(T::srcPosition, T::dstPosition)");
  return {
      {queue, "{", "@RequireRecords(this->g_tpipeImpl, num);"},
      {queue, kRecordFilled, of_queue},
      {buffer, "{", "@RequireRecords(this->g_tpipeImpl, 1);"},
      {buffer, kRecordFilled, Declaration("GetPhyType(pos)")},
      {"TPipe::AllocAddrs(", kRecordFilled, of_queue},
      {"TPipe::TscmInitBuffer(", kRecordFilled, Declaration("Hardware::L1")},
      {"TPipe::InitBufPool(T& bufPool, uint32_t len)", "maxLen_ = len;",
       PoolDeclaration("@Declare(")},
      {"TPipe::InitBufPool(T& bufPool, uint32_t len, U& shareBuf)",
       "maxLen_ = shareBuf.tBufPoolImpl.maxLen_;",
       PoolDeclaration("@DeclareIn(shareBuf.tBufPoolImpl, ")},
  };
}

std::vector<Hook> PoolHooks() {
  const char* const queue = ">::InitBuffer(T& que, uint8_t num, uint32_t len)";
  const char* const buffer = ">::InitBuffer(TBuf<bufPos>& buf, uint32_t len)";
  return {
      {queue, "{", "@RequireRecords(tBufPoolImpl, num);"},
      {queue, kRecordFilled, DeclarationInPool()},
      {buffer, "{", "@RequireRecords(tBufPoolImpl, 1);"},
      {buffer, kRecordFilled, DeclarationInPool()},
      {">::InitBufPool(T& bufPool, uint32_t len)", "maxLen_ = len;",
       PoolDeclaration("@DeclareIn(tBufPoolImpl, ")},
      {">::InitBufPool(T& bufPool, uint32_t len, U& shareBuf)",
       "maxLen_ = shareBuf.tBufPoolImpl.maxLen_;",
       PoolDeclaration("@DeclareIn(shareBuf.tBufPoolImpl, ")},
  };
}

std::vector<Hook> QueueHooks() {
  const char* const in_place = ">::AllocTensor(LocalTensor<T>& input)";
  const char* const requires_free = "NPUSAN_QUEUE.RequireFreeBuffer(this->bufNum);";
  const char* const taken = "ret->state = TBufState::OCCUPIED;";
  const char* const gives = "this->npusan_given = input.address_.npusan_origin;";
  return {
      {">::InitBufHandle(", kRecordFilled, Declaration("GetBufferPos(src, dst)")},
      {in_place, "{", requires_free},
      {in_place, taken, "NPUSAN_QUEUE.Allocate(ret);"},
      {">::AllocBuffer()", "{", requires_free},
      {">::AllocBuffer()", taken, "NPUSAN_QUEUE.Allocate(ret);"},
      {">::EnQue(const LocalTensor<T>& input)", "{", gives},
      {">::EnQue(TBufHandle buf)", "{",
       "NPUSAN_PASS_TENSOR(npusan_enqueue, buf, this->npusan_given);"},
      {"TBufHandle TQueBind<src, dst, depth, mask>::DeQue()", "buf = this->que_[this->head]; }",
       "NPUSAN_PASS_TENSOR(npusan_dequeue, buf, 0);"},
      {">::DeQue(LocalTensor<T>& input)", "{",
       "NPUSAN_PASS_TENSOR(npusan_dequeue, input.GetBufferHandle(), "
       "input.address_.npusan_origin);"},
      {">::FreeTensor(LocalTensor<T>& input)", "{", gives},
      {">::FreeBuffer(TBufHandle buf)", "{",
       "NPUSAN_PASS_TENSOR(npusan_free_tensor, buf, this->npusan_given);"},
      {">::GetBufferAddr(TBufHandle buf)", "TBuffAddr addr;", kTakesOrigin},
  };
}

std::vector<Hook> BufferHooks() {
  const char* const part = "LocalTensor<T> TBuf<pos>::Get(uint32_t len)";
  return {
      {"TBuf<pos>::Get(uint32_t len)", "{", "NPUSAN_REQUIRE_BUFFER()"},
      {part, "TBuffAddr addr;", kTakesOrigin},
      {">::GetWithOffset(", "{", "NPUSAN_REQUIRE_BUFFER()"},
      {">::GetWithOffset(", "TBuffAddr addr;", kTakesOrigin},
      {">::GetBufferAddr(TBufHandle buf)", "TBuffAddr addr;", kTakesOrigin},
  };
}

std::vector<Hook> TensorHooks() {
  return {
      {"uint64_t LocalTensor<T>::GetPhyAddr(const uint32_t offset)",
       "return this->address_.bufferAddr", "+ NPUSAN_TAG()", true},
      {"inline __inout_pipe__(S) void LocalTensor<T>::SetValue(",
       "static_cast<uint64_t>(this->address_.bufferAddr)", "+ NPUSAN_TAG()", true},
      {"__sync_alias__ LocalTensor<U> LocalTensor<T>::ReinterpretCast()", "LocalTensor<U> output;",
       "output.address_.npusan_origin = this->address_.npusan_origin;"},
      {"LocalTensor<T>::CreateTensor(", "this->address_.bufferAddr = addr;",
       "this->address_.npusan_origin = @Declare(@kFixed, GetPhyType(pos), addr, "
       "this->address_.dataLen);"},
  };
}

// Members get values, so that an object that was never set up can be told from one that was.
std::vector<Header> Headers() {
  return {
      {"impl/basic_api/kernel_tensor_base.h",
       {{"struct TBufType {", "TTagType usertag;", "uint32_t npusan_origin = 0;"},
        {"struct TBuffAddr {", "dataLen", "= 0"},
        {"struct TBuffAddr {", "bufferAddr", "= 0"},
        {"struct TBuffAddr {", "bufferHandle", "= nullptr"},
        {"struct TBuffAddr {", "logicPos", "= 0; uint32_t npusan_origin = 0"},
        {"InitBuffer(const uint32_t bufferOffset, const uint32_t bufferSize)", "{",
         "this->address_.npusan_origin = 0;"}}},
      {"include/basic_api/kernel_tpipe.h",
       {{"class TQueBind {", ">::T que_", "= {}; uint32_t npusan_given = 0"},
        {"class TQueBind {", "struct TBufType* bufStart", "= nullptr"},
        {"class TBuf :", "struct TBufType* bufStart", "= nullptr; TBufType npusan_spare = {}"},
        {"class TBuf :", "npusan_spare = {}; uint32_t bufLen", "= 0"}}},
      {"impl/basic_api/kernel_tpipe_impl.h", PipeHooks()},
      {"impl/basic_api/kernel_tbufpool_impl.h", PoolHooks()},
      {"impl/basic_api/kernel_tquebind_impl.h", QueueHooks()},
      {"impl/basic_api/kernel_tbuf_impl.h", BufferHooks()},
      {"impl/basic_api/kernel_tensor_impl.h", TensorHooks()},
      {"impl/basic_api/kernel_log.h",
       {{"apiMsg) #define ASCENDC_CHECK_TPOSITION(", "curPos)", "NPUSAN_REQUIRE_POSITION(cond)"}}},
      {"impl/basic_api/kernel_utils_base.h",
       {{"GetTemporaryBufferAddr(const int32_t bufferOffset, const int32_t bufferSize)", "{",
         "@Declare(@kScratch, Hardware::UB, bufferOffset, bufferSize * sizeof(T));"}}},
  };
}

// Where the first `code` from `from` on ends, however it is spaced and broken into lines.
size_t EndOf(std::string_view code, std::string_view text, size_t from) {
  for (size_t start = text.find(code[0], from); start != kNone;
       start = text.find(code[0], start + 1)) {
    size_t at = start;
    const auto follows = [&](char letter) {
      if (letter == ' ') return true;
      while (at < text.size() && absl::ascii_isspace(text[at])) ++at;
      return text.substr(std::min(at++, text.size())).starts_with(letter);
    };
    if (std::ranges::all_of(code, follows)) return at;
  }
  return kNone;
}

bool Add(const Hook& hook, std::string& text) {
  const std::string code = " " + absl::StrReplaceAll(hook.code, {{"@", "::npusan::tensors::"}});
  size_t at = EndOf(hook.scope, text, 0);
  if (at == kNone) return false;
  for (; at != kNone; at = EndOf(hook.scope, text, at)) {
    at = EndOf(hook.anchor, text, at);
    if (at == kNone) return false;
    text.insert(at, code);
    for (size_t next = 0;
         hook.is_everywhere && (next = EndOf(hook.anchor, text, at)) < text.find("\n}", at);) {
      text.insert(at = next, code);
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<std::map<std::filesystem::path, std::string>> AddHooks(
    const std::filesystem::path& root) {
  std::map<std::filesystem::path, std::string> texts;
  for (const auto& [name, hooks] : Headers()) {
    const auto original = ReadFile(root / name);
    if (!original.ok()) return original.status();
    std::string& text = texts[root / name] = WithLineFeeds(*original);
    for (const Hook& hook : hooks) {
      if (Add(hook, text)) continue;
      return absl::NotFoundError(
          absl::StrCat((root / name).string(), " has no `", hook.scope, " ... ", hook.anchor, "`"));
    }
  }
  return texts;
}

}  // namespace npusan::compiler
