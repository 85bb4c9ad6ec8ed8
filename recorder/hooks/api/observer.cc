// What the hooks learn from calls that succeed, and what those calls' lists hold.
#include "recorder/hooks/api/launches.h"
#include "recorder/hooks/api/tensor_sizes.h"
#include "recorder/hooks/hooked_call.h"
#include "recorder/hooks/kernels.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/probes/graph_buffers.h"
#include "recorder/hooks/probes/in_flight.h"
#include "recorder/hooks/probes/probe_pool.h"
#include "recorder/hooks/streams.h"

namespace npusan::recorder {
namespace {

struct Operands {
  std::span<const uint64_t> words;

  template <typename T = void>
  const T* At(size_t index) const {
    return reinterpret_cast<const T*>(words[index]);
  }
};

void FillList(Call meaning, Operands operands, std::vector<uint64_t>& list) {
  switch (meaning) {
    case Call::aclrtMemcpyBatch:
    case Call::aclrtMemcpyBatchAsync:
      for (size_t i = 0; i < operands.words[4]; ++i) {
        for (const size_t array : {0, 2, 3}) list.push_back(operands.At<uint64_t>(array)[i]);
      }
      return;
    case Call::aclrtGetSymbolAddress:
      return list.push_back(SizeOfSymbol(operands.At(0)));
    case Call::aclrtMallocPhysical:
      // rtMallocPhysical has other properties, and gives none here.
      if (const auto* properties = operands.At<PhysicalProperties>(2)) {
        list = {properties->location.type, properties->location.id};
      }
      return;
    case Call::aclrtNotifyBatchReset:
    case Call::rtGeneralCtrl:
      return list.assign(operands.At<uint64_t>(0), operands.At<uint64_t>(0) + operands.words[1]);
    case Call::aclrtCntNotifyRecord:
    case Call::aclrtCntNotifyWaitWithTimeout:
      if (const auto* info = operands.At<CountInfo>(2)) {
        const bool clears = meaning != Call::aclrtCntNotifyRecord && info->clears != 0;
        list = {info->mode, info->value, clears ? 1U : 0U};
      }
      return;
    case Call::aclrtMemSetAccess:
      for (const auto& entry : std::span(operands.At<AccessDescription>(2), operands.words[3])) {
        list.insert(list.end(), {entry.flags, entry.location.type, entry.location.id});
      }
      return;
    default:
      return;
  }
}

void ObserveKernels(Call meaning, Operands operands, const Recording& recording) {
  SharedMemory& shared = *recording.shared;
  const std::span<const uint64_t> words = operands.words;
  switch (meaning) {
    case Call::aclrtBinaryLoadFromData:
      NoteBinary(shared, operands.At(3), {operands.At<char>(0), words[1]});
      return NoteLoadOptions(operands.At(3), operands.At<Attributes>(2));
    case Call::aclrtCreateBinary:
      return NoteCreatedBinary(recording.result, {operands.At<char>(0), words[1]});
    case Call::aclrtBinaryLoad:
      return NoteBinary(shared, operands.At(1), CreatedBinary(operands.At(0)));
    case Call::aclrtBinaryLoadFromFile:
      NoteBinaryFile(shared, operands.At(2), operands.At<char>(0));
      return NoteLoadOptions(operands.At(2), operands.At<Attributes>(1));
    case Call::rtDevBinaryRegister:
    case Call::rtRegisterAllKernel: {
      const DeviceBinary& image = *operands.At<DeviceBinary>(0);
      return NoteBinary(shared, operands.At(1), {static_cast<const char*>(image.data), image.bytes},
                        image.magic);
    }
    case Call::aclrtBinaryUnLoad:
      return ForgetBinary(operands.At(0));
    case Call::aclrtBinaryGetFunction:
      return NoteFunction(operands.At(2), KernelNamed(shared, operands.At(0), operands.At<char>(1),
                                                      CoresOfFunction(operands.At(2))));
    case Call::aclrtBinaryGetFunctionByEntry:
      return NoteFunction(operands.At(2), KernelWithKey(shared, operands.At(0), words[1],
                                                        CoresOfFunction(operands.At(2))));
    case Call::aclrtRegisterCpuFunc:
      return NoteFunction(operands.At(3), CpuKernelNamed(shared, operands.At<char>(2)));
    case Call::rtFunctionRegister:
      return NoteFunction(operands.At(1),
                          KernelNamed(shared, operands.At(0), operands.At<char>(3)));
    case Call::rtSetExceptionExtInfo:
      return NoteSizeTable(*operands.At<SizeTable>(0));
    case Call::AdumpGetDFXInfoAddrForDynamic:
      return NoteDynamicTable(words[1], {static_cast<const uint64_t*>(recording.result), words[0]});
    default:
      return;
  }
}

void ObserveArguments(Call meaning, Operands operands) {
  const auto change = [&](auto&& apply) {
    apply(Locked<ArgumentLists>()->by_handle[operands.At(0)]);
  };
  const std::span<const uint64_t> words = operands.words;
  switch (meaning) {
    case Call::aclrtKernelArgsInit:
    case Call::aclrtKernelArgsInitByUserMem:
      return StartArguments(operands.At(0), operands.At(1));
    case Call::aclrtKernelArgsAppend:
      return change(
          [&](ArgumentList& list) { list.Append(operands.At(3), operands.At(1), words[2]); });
    case Call::aclrtKernelArgsAppendPlaceHolder:
      return change(
          [&](ArgumentList& list) { list.Append(operands.At(1), nullptr, sizeof(void*)); });
    case Call::aclrtKernelArgsGetPlaceHolderBuffer:
      return change(
          [&](ArgumentList& list) { list.SetBuffer(operands.At(1), operands.At(3), words[2]); });
    case Call::aclrtKernelArgsParaUpdate:
      return change(
          [&](ArgumentList& list) { list.Update(operands.At(1), operands.At(2), words[3]); });
    default:
      return;
  }
}

}  // namespace

void Observe(Call meaning, std::span<const uint64_t> operands, Recording& recording) {
  const auto handle = [&](size_t index) { return reinterpret_cast<void*>(operands[index]); };
  switch (meaning) {
    case Call::aclrtRecordEvent:
    case Call::aclrtRecordEventWithFlag:
      return NoteEventRecord(handle(0), handle(1));
    case Call::aclmdlRIBindStream:
    case Call::aclmdlRIUnbindStream:
      return NoteBinding(handle(1), meaning == Call::aclmdlRIBindStream);
    case Call::aclrtSetDevice:
      return NoteDeviceReference(static_cast<int32_t>(operands[0]));
    case Call::aclrtCreateContext:
      NoteExplicitContext(handle(0));
      return NoteContexts(+1);
    case Call::aclrtDestroyContext:
      return NoteContexts(-1);
    case Call::aclmdlRICaptureBegin:
      StartGraph(handle(0));
      return NoteGraph();
    case Call::aclmdlRICaptureToModelRIBegin:
    case Call::rtStreamBeginCaptureToModel:
      return NoteGraph();
    case Call::aclmdlRICaptureTaskGrpBegin:
      return StartGroup(handle(0));
    case Call::aclmdlRICaptureTaskUpdateBegin:
      NoteBinding(handle(0), true);
      return StartUpdate(handle(0), handle(1));
    case Call::aclmdlRIDestroy:
      return EndGraph(handle(0));
    default:
      FillList(meaning, {operands}, recording.list);
      ObserveKernels(meaning, {operands}, recording);
      ObserveArguments(meaning, {operands});
  }
}

uint64_t SizeOfSymbol(const void* symbol) {
  static constinit std::atomic<void*> remembered;
  const auto get_size = reinterpret_cast<int32_t (*)(const void*, size_t*)>(
      FindOriginal("aclrtGetSymbolSize", remembered));
  size_t bytes = 0;
  return get_size != nullptr && get_size(symbol, &bytes) == 0 ? bytes : 0;
}

}  // namespace npusan::recorder
