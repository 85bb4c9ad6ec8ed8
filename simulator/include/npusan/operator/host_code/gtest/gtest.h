// Stands in for GoogleTest while an operator's tiling tests are run for their shapes. The real one
// would have to be built for the vendor's string ABI. Assertions only evaluate their arguments.
#pragma once

#include <functional>
#include <iostream>
#include <string>
#include <vector>

namespace testing {

using Tests = std::vector<std::function<void()>>;

// Parameters may be listed after their tests, so the lists are made late.
inline std::vector<std::function<Tests()>>& TestLists() {
  static std::vector<std::function<Tests()>> lists;
  return lists;
}

struct Test {
  virtual ~Test() = default;
  static void SetUpTestCase() {}
  static void SetUpTestSuite() {}
  virtual void SetUp() {}
  virtual void TearDown() {}
};

template <typename Parameter>
struct WithParamInterface {
  using ParamType = Parameter;
  static const Parameter& GetParam() { return *current; }
  static inline const Parameter* current = nullptr;
};

template <typename Parameter>
struct TestWithParam : Test, WithParamInterface<Parameter> {};

template <typename Parameter>
struct TestParamInfo {
  Parameter param;
  size_t index;
};

template <typename Fixture>
std::vector<typename Fixture::ParamType>& ParametersOf() {
  static std::vector<typename Fixture::ParamType> parameters;
  return parameters;
}

template <typename Fixture, typename List, typename... Namer>
bool Instantiate(const List& list, const Namer&...) {
  for (const auto& item : list) ParametersOf<Fixture>().push_back(item);
  return true;
}

template <typename List>
const List& ValuesIn(const List& list) {
  return list;
}

template <typename First, typename... Rest>
std::vector<First> Values(First first, Rest... rest) {
  return {first, rest...};
}

template <typename Case>
bool AddTest() {
  TestLists().push_back([] { return Tests{Case::Run}; });
  return true;
}

template <typename Case, typename Fixture>
bool AddTestWithParameters() {
  TestLists().push_back([] {
    Tests tests;
    for (const auto& parameter : ParametersOf<Fixture>()) {
      tests.push_back([&parameter] { Fixture::current = &parameter, Case::Run(); });
    }
    return tests;
  });
  return true;
}

struct Ignored {
  template <typename... Values>
  explicit Ignored(const Values&...) {}
  template <typename Value>
  const Ignored& operator<<(const Value&) const {
    return *this;
  }
  const Ignored& operator<<(std::ostream& (*)(std::ostream&)) const { return *this; }
};

}  // namespace testing

#define NPUSAN_TEST(Case, Fixture, ...)            \
  namespace {                                      \
  struct Case : Fixture {                          \
    void TestBody();                               \
    static void Run() {                            \
      SetUpTestCase();                             \
      SetUpTestSuite();                            \
      Case test;                                   \
      static_cast<::testing::Test&>(test).SetUp(); \
      test.TestBody();                             \
    }                                              \
  };                                               \
  const bool Case##_added = __VA_ARGS__();         \
  }                                                \
  void Case::TestBody()

#define TEST(Suite, name) \
  NPUSAN_TEST(Suite##_##name##_Test, ::testing::Test, ::testing::AddTest<Suite##_##name##_Test>)
#define TEST_F(Fixture, name) \
  NPUSAN_TEST(Fixture##_##name##_Test, Fixture, ::testing::AddTest<Fixture##_##name##_Test>)
#define TEST_P(Fixture, name)                   \
  NPUSAN_TEST(Fixture##_##name##_Test, Fixture, \
              ::testing::AddTestWithParameters<Fixture##_##name##_Test, Fixture>)
#define INSTANTIATE_TEST_SUITE_P(prefix, Fixture, ...) \
  static const bool prefix##_##Fixture##_listed = ::testing::Instantiate<Fixture>(__VA_ARGS__)
#define INSTANTIATE_TEST_CASE_P INSTANTIATE_TEST_SUITE_P

#define NPUSAN_IGNORE(...) (::testing::Ignored{__VA_ARGS__})
#define EXPECT_EQ NPUSAN_IGNORE
#define EXPECT_NE NPUSAN_IGNORE
#define EXPECT_LT NPUSAN_IGNORE
#define EXPECT_LE NPUSAN_IGNORE
#define EXPECT_GT NPUSAN_IGNORE
#define EXPECT_GE NPUSAN_IGNORE
#define EXPECT_TRUE NPUSAN_IGNORE
#define EXPECT_FALSE NPUSAN_IGNORE
#define EXPECT_STREQ NPUSAN_IGNORE
#define EXPECT_FLOAT_EQ NPUSAN_IGNORE
#define EXPECT_NEAR NPUSAN_IGNORE
#define ASSERT_EQ NPUSAN_IGNORE
#define ASSERT_NE NPUSAN_IGNORE
#define ASSERT_LT NPUSAN_IGNORE
#define ASSERT_LE NPUSAN_IGNORE
#define ASSERT_GT NPUSAN_IGNORE
#define ASSERT_GE NPUSAN_IGNORE
#define ASSERT_TRUE NPUSAN_IGNORE
#define ASSERT_FALSE NPUSAN_IGNORE
#define ASSERT_STREQ NPUSAN_IGNORE
#define ASSERT_FLOAT_EQ NPUSAN_IGNORE
#define ASSERT_NEAR NPUSAN_IGNORE
#define FAIL NPUSAN_IGNORE
#define SUCCEED NPUSAN_IGNORE
#define ADD_FAILURE NPUSAN_IGNORE
#define GTEST_SKIP NPUSAN_IGNORE
#define SCOPED_TRACE NPUSAN_IGNORE
