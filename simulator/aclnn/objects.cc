#include "simulator/aclnn/objects.h"

#include <algorithm>
#include <functional>

#include "simulator/cases/element_type.h"
#include "simulator/chip/unsupported.h"

namespace npusan::aclnn {
namespace {

constexpr int32_t kNullParameter = 161001;

const operators::ElementType& TypeFor(int32_t code) {
  const operators::ElementType* type = operators::TypeWithCode(code);
  if (type == nullptr) simulator::ExitForLackOf("the data type " + std::to_string(code));
  return *type;
}

template <typename Array, typename Item>
Array* NewArray(const Item* items, uint64_t count) {
  if (items == nullptr && count != 0) return nullptr;
  return new Array{{items, items + count}};
}

// The caller frees it with delete[].
int32_t GiveCopy(const aclTensor* tensor, std::vector<int64_t> aclTensor::* list, int64_t** items,
                 uint64_t* count) {
  if (tensor == nullptr || items == nullptr || count == nullptr) return kNullParameter;
  *count = (tensor->*list).size();
  std::ranges::copy(tensor->*list, *items = new int64_t[*count]);
  return 0;
}

template <typename Object, typename Value, typename Get>
int32_t Give(const Object* object, Value* value, Get get) {
  if (object == nullptr || value == nullptr) return kNullParameter;
  *value = std::invoke(get, *object);
  return 0;
}

}  // namespace

uint64_t BytesOf(int32_t type, uint64_t count) { return TypeFor(type).BytesOf(count); }

std::string Encode(int32_t type, const std::vector<long double>& values) {
  std::string bytes(BytesOf(type, values.size()), 0);
  for (size_t i = 0; i < values.size(); ++i) TypeFor(type).Store(values[i], bytes.data(), i);
  return bytes;
}

extern "C" {

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, int32_t type,
                           const int64_t* strides, int64_t offset, int32_t format,
                           const int64_t* storage_shape, uint64_t storage_rank, void* data) {
  if ((shape == nullptr && rank != 0) || (storage_shape == nullptr && storage_rank != 0))
    return nullptr;
  auto* tensor = new aclTensor{{shape, shape + rank},
                               std::vector<int64_t>(rank, 1),
                               {storage_shape, storage_shape + storage_rank},
                               offset,
                               type,
                               format,
                               data};
  for (size_t axis = rank; axis-- > 1;)
    tensor->strides[axis - 1] = tensor->strides[axis] * shape[axis];
  if (strides != nullptr) tensor->strides.assign(strides, strides + rank);
  return tensor;
}

aclScalar* aclCreateScalar(const char* value, int32_t type) {
  return value == nullptr ? nullptr : new aclScalar{type, TypeFor(type).Load(value, 0)};
}

aclIntArray* aclCreateIntArray(const int64_t* items, uint64_t count) {
  return NewArray<aclIntArray>(items, count);
}
aclFloatArray* aclCreateFloatArray(const float* items, uint64_t count) {
  return NewArray<aclFloatArray>(items, count);
}
aclBoolArray* aclCreateBoolArray(const bool* items, uint64_t count) {
  return NewArray<aclBoolArray>(items, count);
}
aclTensorList* aclCreateTensorList(const aclTensor* const* items, uint64_t count) {
  return NewArray<aclTensorList>(items, count);
}
aclScalarList* aclCreateScalarList(const aclScalar* const* items, uint64_t count) {
  return NewArray<aclScalarList>(items, count);
}

int32_t aclDestroyTensor(const aclTensor* tensor) { return delete tensor, 0; }
int32_t aclDestroyScalar(const aclScalar* scalar) { return delete scalar, 0; }
int32_t aclDestroyIntArray(const aclIntArray* array) { return delete array, 0; }
int32_t aclDestroyFloatArray(const aclFloatArray* array) { return delete array, 0; }
int32_t aclDestroyBoolArray(const aclBoolArray* array) { return delete array, 0; }

int32_t aclDestroyTensorList(const aclTensorList* list) {
  if (list != nullptr) std::ranges::for_each(*list, aclDestroyTensor);
  return delete list, 0;
}

int32_t aclDestroyScalarList(const aclScalarList* list) {
  if (list != nullptr) std::ranges::for_each(*list, aclDestroyScalar);
  return delete list, 0;
}

int32_t aclGetViewShape(const aclTensor* tensor, int64_t** items, uint64_t* count) {
  return GiveCopy(tensor, &aclTensor::shape, items, count);
}
int32_t aclGetStorageShape(const aclTensor* tensor, int64_t** items, uint64_t* count) {
  return GiveCopy(tensor, &aclTensor::storage_shape, items, count);
}
int32_t aclGetViewStrides(const aclTensor* tensor, int64_t** items, uint64_t* count) {
  return GiveCopy(tensor, &aclTensor::strides, items, count);
}
int32_t aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
  return Give(tensor, offset, &aclTensor::offset);
}
int32_t aclGetFormat(const aclTensor* tensor, int32_t* format) {
  return Give(tensor, format, &aclTensor::format);
}
int32_t aclGetDataType(const aclTensor* tensor, int32_t* type) {
  return Give(tensor, type, &aclTensor::type);
}
int32_t aclGetRawTensorAddr(const aclTensor* tensor, void** data) {
  return Give(tensor, data, &aclTensor::data);
}
int32_t aclGetIntArraySize(const aclIntArray* array, uint64_t* count) {
  return Give(array, count, std::ranges::size);
}
int32_t aclGetFloatArraySize(const aclFloatArray* array, uint64_t* count) {
  return Give(array, count, std::ranges::size);
}
int32_t aclGetBoolArraySize(const aclBoolArray* array, uint64_t* count) {
  return Give(array, count, std::ranges::size);
}
int32_t aclGetTensorListSize(const aclTensorList* list, uint64_t* count) {
  return Give(list, count, std::ranges::size);
}
int32_t aclGetScalarListSize(const aclScalarList* list, uint64_t* count) {
  return Give(list, count, std::ranges::size);
}

int32_t aclSetAclOpExecutorRepeatable(void*) {
  simulator::ExitForLackOf("executors that run more than once");
}

}  // extern "C"

}  // namespace npusan::aclnn
