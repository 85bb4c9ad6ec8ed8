// The cache of precompiled headers saves work, and never changes a result.
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class HeaderCache : public ToolTest {
 protected:
  HeaderCache() {
    for (const char* folder : {"asc/include", "first", "second"})
      fs::create_directories(Path(folder));
  }

  // Stands for Ascend C.
  void WriteLibrary(int value, const std::string& more = "") const {
    std::string text = "#pragma once\n#include <value.h>\n" + more;
    for (int i = 0; i < 4000; ++i) {
      absl::StrAppend(&text, "constexpr int kALongNameThatMakesThisHeaderLarge", i, " = ", i,
                      ";\n");
    }
    absl::StrAppend(&text, "inline int Value() { return ", value,
                    " + FROM_HEADER + FROM_SOURCE; }\n");
    Write("asc/include/kernel_operator.h", text);
  }

  void WriteSource(int value, const std::string& more = "") const {
    Write("main.asc", absl::StrCat("#define FROM_SOURCE ", value, R"(
#include "kernel_operator.h"
#include "case.h"
__global__ __vector__ void Kernel(__gm__ int* out) {
  st_dev(Value(), out, 0);)",
                                   more, R"(
}
int main() {
  Device device;
  int* out = device.Zeroed<int>(1);
  Kernel<<<1, nullptr, device.stream>>>(out);
  device.Wait();
  std::printf("%d %d", Value(), device.ReadBack(out, 1)[0]);
})"));
  }

  Outcome Build() const {
    return Shell({"env", "NPUSAN_CACHE_DIR=cache", BuildPath("bin/npusan"), "cc", "--ascendc=asc",
                  "-Ifirst", "-Isecond", "-I", SourcePath("tests/programs/cases"), "main.asc", "-o",
                  "program"});
  }

  std::string Printed() const {
    const Outcome built = Build();
    EXPECT_EQ(built.status, 0) << built;
    return Record().out;
  }

  std::map<fs::path, fs::file_time_type> Entries() const {
    std::map<fs::path, fs::file_time_type> entries;
    for (const auto& entry : fs::directory_iterator(Path("cache/npusan-headers"))) {
      entries[entry.path() / "pch"] = fs::last_write_time(entry.path() / "pch");
    }
    return entries;
  }
};

TEST_F(HeaderCache, IsUsedAgainAndNeverStale) {
  WriteLibrary(100);
  Write("second/value.h", "#define FROM_HEADER 10\n");
  WriteSource(1);
  EXPECT_EQ(Printed(), "111 111");
  const auto entries = Entries();
  ASSERT_EQ(entries.size(), 2);

  // An edit of the kernel needs no new entry, and keeps its lines.
  WriteSource(1, "\n  st_dev(0, out + 1, 0);");
  EXPECT_EQ(Printed(), "111 111");
  EXPECT_EQ(Entries(), entries);
  EXPECT_THAT(Npusan({"check", "trace.npt"}).out, HasSubstr("main.asc:6"));

  for (const auto& [file, time] : entries) fs::resize_file(file, 1000);
  EXPECT_EQ(Printed(), "111 111");
  EXPECT_THAT(Entries(), ::testing::IsEmpty());

  // The same size and time, a header that hides another, and a macro ahead of the library.
  EXPECT_EQ(Printed(), "111 111");
  const auto time = fs::last_write_time(Path("asc/include/kernel_operator.h"));
  WriteLibrary(200);
  fs::last_write_time(Path("asc/include/kernel_operator.h"), time);
  EXPECT_EQ(Printed(), "211 211");
  Write("first/value.h", "#define FROM_HEADER 20\n");
  EXPECT_EQ(Printed(), "221 221");
  WriteSource(2);
  EXPECT_EQ(Printed(), "222 222");

  WriteSource(2, "\n  missing(  FROM_SOURCE);");
  EXPECT_THAT(Build().err, HasSubstr("missing(  FROM_SOURCE)"));
}

TEST_F(HeaderCache, KeepsALibrarysRawString) {
  WriteLibrary(0, "constexpr char kText[] = R\"(\n# one\n)\";\n");
  Write("second/value.h", "#define FROM_HEADER int{sizeof kText}\n");
  WriteSource(0);
  EXPECT_EQ(Printed(), "8 8");
}

TEST_F(HeaderCache, LeavesAloneAFolderThatIsNotItsOwn) {
  WriteLibrary(100);
  Write("second/value.h", "#define FROM_HEADER 10\n");
  WriteSource(1);
  for (const char* folder : {"cache", "papers"}) fs::create_directory(Path(folder));
  fs::permissions(Path("papers"), fs::perms::owner_all);
  fs::create_directory_symlink(Path("papers"), Path("cache/npusan-headers"));
  EXPECT_EQ(Build().status, 0);
  EXPECT_TRUE(fs::is_empty(Path("papers")));

  fs::remove(Path("cache/npusan-headers"));
  fs::rename(Path("papers"), Path("cache/npusan-headers"));
  fs::permissions(Path("cache/npusan-headers"), fs::perms::all);
  EXPECT_EQ(Build().status, 0);
  EXPECT_THAT(Entries(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace npusan::testing
