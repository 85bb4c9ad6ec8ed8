// AscendCL calls whose tasks compute: reductions by the copy engine, and random numbers.
#include <cstring>
#include <random>

#include "simulator/core/numbers/numbers.h"
#include "simulator/runtime/runtime.h"

using npusan::Type;
using npusan::simulator::Reachable;
using npusan::simulator::Submit;

namespace {

std::optional<Type> FloatTypeOf(aclDataType type) {
  return type == ACL_FLOAT     ? std::optional(Type::kF32)
         : type == ACL_FLOAT16 ? std::optional(Type::kF16)
         : type == ACL_BF16    ? std::optional(Type::kBf16)
                               : std::nullopt;
}

std::vector<float> Floats(Type type, const void* data, size_t bytes) {
  std::vector<float> numbers;
  npusan::simulator::Unpack(type, {static_cast<const std::byte*>(data), bytes}, numbers);
  return numbers;
}

void StoreFloats(Type type, std::span<const float> numbers, void* target) {
  std::vector<std::byte> packed;
  npusan::simulator::Pack(type, numbers, packed);
  std::memcpy(target, packed.data(), Reachable(target, packed.size()));
}

template <typename Number>
void Combine(aclrtReduceKind kind, Number* target, const Number* source, size_t count) {
  std::transform(target, target + count, source, target, [kind](Number old, Number given) {
    using Sum = std::conditional_t<std::is_integral_v<Number>, int64_t, Number>;
    return kind == ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM   ? static_cast<Number>(Sum{old} + given)
           : kind == ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX ? std::max(old, given)
           : kind == ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN ? std::min(old, given)
                                                      : given;
  });
}

void Reduce(void* target, const void* source, size_t bytes, aclrtReduceKind kind,
            aclDataType type) {
  // Reductions of several streams do not disturb each other.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto combine = [&]<typename Number>(Number) {
    Combine(kind, static_cast<Number*>(target), static_cast<const Number*>(source),
            bytes / sizeof(Number));
  };
  if (const auto floats = FloatTypeOf(type)) {
    std::vector<float> sums = Floats(*floats, target, bytes);
    Combine(kind, sums.data(), Floats(*floats, source, bytes).data(), sums.size());
    StoreFloats(*floats, sums, target);
  } else {
    type == ACL_INT8    ? combine(int8_t())
    : type == ACL_INT16 ? combine(int16_t())
                        : combine(int32_t());
  }
}

// A parameter lies in the task, or on the device.
uint64_t BitsOf(const aclrtRandomParaInfo& parameter, size_t bytes) {
  const void* data = parameter.valueOrAddr;
  if (parameter.isAddr != 0) {
    std::memcpy(static_cast<void*>(&data), parameter.valueOrAddr, sizeof data);
  } else {
    bytes = std::min<size_t>(bytes, parameter.size);
  }
  uint64_t bits = 0;
  if (data != nullptr) std::memcpy(&bits, data, Reachable(data, bytes));
  return bits;
}

// The numbers have the right distribution, and are not those that a device would draw.
void Draw(const aclrtRandomNumTaskInfo& task) {
  const size_t width = aclDataTypeSize(task.dataType);
  const auto& function = task.randomNumFuncParaInfo;
  const bool is_mask = function.funcType == ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK;
  auto* result = static_cast<uint8_t*>(task.randomResultAddr);
  const size_t room = Reachable(result, SIZE_MAX / 8);
  const uint64_t count = std::min(BitsOf(task.randomNum, 8), is_mask ? room * 8 : room / width);
  uint64_t offset = 0;
  if (const void* counter = task.randomCounterAddr)
    std::memcpy(&offset, counter, Reachable(counter, 8));
  std::mt19937_64 engine(BitsOf(task.randomSeed, 8) ^ offset * 0x9e3779b97f4a7c15);
  const uint64_t first = BitsOf(function.paramInfo.uniformDisInfo.min, width);
  const uint64_t second = is_mask ? 0 : BitsOf(function.paramInfo.uniformDisInfo.max, width);
  const auto type = FloatTypeOf(task.dataType);
  if (!type) {
    const uint64_t span = (second - first) & (UINT64_MAX >> (64 - 8 * width));
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t number = first + (span == 0 ? 0 : engine() % span);
      std::memcpy(result + i * width, &number, width);
    }
    return;
  }
  const float a = Floats(*type, &first, width)[0], b = Floats(*type, &second, width)[0];
  std::uniform_real_distribution<float> uniform;
  if (is_mask) {
    std::fill_n(result, (count + 7) / 8, 0);
    for (uint64_t i = 0; i < count; ++i) result[i / 8] |= (uniform(engine) >= a ? 1 : 0) << i % 8;
    return;
  }
  std::normal_distribution<float> normal;
  std::vector<float> numbers(count);
  std::ranges::generate(numbers, [&] {
    if (function.funcType == ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS)
      return a + (b - a) * uniform(engine);
    const bool is_cut = function.funcType == ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS;
    float drawn = normal(engine);
    while (is_cut && std::abs(drawn) > 2) drawn = normal(engine);
    return a + b * drawn;
  });
  StoreFloats(*type, numbers, result);
}

}  // namespace

aclError aclrtReduceAsync(void* target, const void* source, uint64_t bytes, aclrtReduceKind kind,
                          aclDataType type, aclrtStream stream, void*) {
  if (target == nullptr || source == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (!FloatTypeOf(type) && type != ACL_INT8 && type != ACL_INT16 && type != ACL_INT32) {
    return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
  }
  return Submit(stream, {[=](auto&) {
                  Reduce(target, source, Reachable(source, Reachable(target, bytes)), kind, type);
                  return ACL_SUCCESS;
                }});
}

aclError aclrtRandomNumAsync(const aclrtRandomNumTaskInfo* task, aclrtStream stream, void*) {
  constexpr std::array kIntegers{ACL_INT32, ACL_UINT32, ACL_INT64, ACL_UINT64};
  if (task == nullptr ||
      (!FloatTypeOf(task->dataType) && std::ranges::count(kIntegers, task->dataType) == 0)) {
    return ACL_ERROR_INVALID_PARAM;
  }
  const bool is_uniform =
      task->randomNumFuncParaInfo.funcType == ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS;
  if (task->randomResultAddr == nullptr || (!is_uniform && !FloatTypeOf(task->dataType))) {
    return ACL_ERROR_RT_PARAM_INVALID;
  }
  return Submit(stream, {[own = *task](auto&) {
                  Draw(own);
                  return ACL_SUCCESS;
                }});
}
