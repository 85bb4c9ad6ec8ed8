// The messages between npusan and the programs that hold an operator's host code. Those are built
// with the vendor's string ABI, so they share only this header with npusan. A message is one line.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#define NPUSAN_MESSAGE(...) \
  auto Fields() { return std::tie(__VA_ARGS__); }

namespace npusan::wire {

struct Tensor {
  int32_t type = 0;  // As ge::DataType and ge::Format number them.
  int32_t format = 0;
  bool has_shape = true;  // If an output has none, shape inference is asked.
  std::vector<int64_t> shape;
  std::vector<int64_t> origin_shape;
  std::string data;  // Only for an input that the host code reads.
  NPUSAN_MESSAGE(type, format, has_shape, shape, origin_shape, data)
};

// An input or an output has no tensor if it is absent, and may have several if it is a list.
using Tensors = std::vector<Tensor>;

// Of an attribute. A number is one row of one, and a list is one row.
struct Value {
  std::string text;
  std::vector<std::vector<long double>> rows;
  NPUSAN_MESSAGE(text, rows)
};

struct Call {
  std::string type;
  std::vector<Tensors> inputs;
  std::vector<Tensors> outputs;
  std::vector<Value> attributes;
  bool counts_cubes = false;  // GetCoreNum() gives the cube cores, and not the vector cores.
  NPUSAN_MESSAGE(type, inputs, outputs, attributes, counts_cubes)
};

struct Tiling {
  std::string refusal;  // Empty if the rest is valid.
  bool has_crashed = false;
  std::vector<Tensors> outputs;
  uint64_t key = 0;
  uint64_t blocks = 0;
  uint64_t workspace = 0;
  std::string data;
  NPUSAN_MESSAGE(refusal, has_crashed, outputs, key, blocks, workspace, data)
};

// What an aclnn pair needs beyond the tiling.
struct Launch {
  Tiling tiling;
  std::string image;
  std::string kernel;
  std::vector<std::string> fills;  // For each output, the element that it starts with, or nothing.
  NPUSAN_MESSAGE(tiling, image, kernel, fills)
};

struct Port {
  std::string name;
  bool is_output = false;
  bool is_optional = false;
  bool is_list = false;
  bool is_read_on_host = false;
  bool is_sized_by_kernel = false;
  std::vector<int32_t> types;
  std::vector<int32_t> formats;
  std::vector<long double> initial_value;
  NPUSAN_MESSAGE(name, is_output, is_optional, is_list, is_read_on_host, is_sized_by_kernel, types,
                 formats, initial_value)
};

struct Attribute {
  std::string name;
  std::string type;
  bool is_required = false;
  std::string usual;
  NPUSAN_MESSAGE(name, type, is_required, usual)
};

struct Operator {
  std::string type;
  bool has_chip = false;
  bool has_tiling = false;
  std::string kernel_file;
  std::vector<Port> ports;
  std::vector<Attribute> attributes;
  NPUSAN_MESSAGE(type, has_chip, has_tiling, kernel_file, ports, attributes)
};

struct RecordField {
  std::string type;
  std::string name;
  bool is_struct = false;
  bool is_array = false;
  uint64_t count = 0;
  NPUSAN_MESSAGE(type, name, is_struct, is_array, count)
};

struct Record {
  std::string registered_as;
  std::string name;
  std::vector<RecordField> fields;
  NPUSAN_MESSAGE(registered_as, name, fields)
};

struct Description {
  std::vector<Operator> operators;
  std::vector<Record> records;
  NPUSAN_MESSAGE(operators, records)
};

template <typename>
constexpr bool kIsList = false;
template <typename Item>
constexpr bool kIsList<std::vector<Item>> = true;

// A string or a list is its length and then its items. A byte is two letters.
template <typename Message>
void Write(const Message& message, std::string& line) {
  if constexpr (std::is_arithmetic_v<Message>) {
    char number[48];
    std::snprintf(number, sizeof number, "%La ", static_cast<long double>(message));
    line += number;
  } else if constexpr (std::is_same_v<Message, std::string>) {
    Write(message.size(), line);
    for (const unsigned char byte : message) {
      line += static_cast<char>('A' + byte / 16);
      line += static_cast<char>('A' + byte % 16);
    }
  } else if constexpr (kIsList<Message>) {
    Write(message.size(), line);
    for (const auto& item : message) Write(item, line);
  } else {
    std::apply([&](const auto&... fields) { (Write(fields, line), ...); },
               const_cast<Message&>(message).Fields());
  }
}

template <typename Message>
void Read(const char*& at, Message& message) {
  if constexpr (std::is_arithmetic_v<Message>) {
    char* end = nullptr;
    message = static_cast<Message>(std::strtold(at, &end));
    at = *end == ' ' ? end + 1 : end;
  } else if constexpr (std::is_same_v<Message, std::string>) {
    size_t count = 0;
    for (Read(at, count); count > 0 && at[0] != 0 && at[1] != 0; --count, at += 2) {
      message += static_cast<char>((at[0] - 'A') * 16 + at[1] - 'A');
    }
  } else if constexpr (kIsList<Message>) {
    size_t count = 0;
    for (Read(at, count); count > 0 && *at != 0; --count) Read(at, message.emplace_back());
  } else {
    std::apply([&](auto&... fields) { (Read(at, fields), ...); }, message.Fields());
  }
}

// Both are false if the other side has gone. Each side waits for an answer before it sends again.
template <typename Message>
bool Send(int socket, const Message& message) {
  std::string line;
  Write(message, line);
  line += '\n';
  for (size_t sent = 0; sent < line.size();) {
    const ssize_t count = send(socket, &line[sent], line.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) sent += count;
  }
  return true;
}

template <typename Message>
bool Receive(int socket, Message& message) {
  std::string line;
  while (line.empty() || line.back() != '\n') {
    char piece[1 << 14];
    const ssize_t count = read(socket, piece, sizeof piece);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) line.append(piece, count);
  }
  const char* at = line.c_str();
  Read(at, message = Message());
  return true;
}

}  // namespace npusan::wire
