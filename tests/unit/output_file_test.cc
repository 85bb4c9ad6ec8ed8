// Output files are replaced whole or not at all, and stay what their owner made them.
#include "common/system/output_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "common/system/files.h"
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;

class OutputFile : public ToolTest {
 protected:
  int Mode(const std::string& name) const {
    return static_cast<int>(fs::status(Path(name)).permissions());
  }
  size_t Files() const { return std::ranges::distance(fs::directory_iterator(Path(""))); }
};

TEST_F(OutputFile, AFailureLeavesTheEarlierFileAndNoOther) {
  Write("report", "earlier");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const absl::Status replaced = WriteFile(Path("report"), std::string(1 << 17, 'x'));
  const absl::Status created = WriteFile(Path("new"), std::string(101, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(std::string(replaced.message()), ::testing::HasSubstr("report: File too large"));
  EXPECT_FALSE(created.ok());
  const auto give_up = [](std::ostream&) { throw std::bad_alloc(); };
  EXPECT_THROW(ReplaceFile(Path("report"), give_up).IgnoreError(), std::bad_alloc);
  EXPECT_EQ(Read("report"), "earlier");
  EXPECT_EQ(Files(), 1);
}

TEST_F(OutputFile, LinksAndModesStay) {
  Write("folder/real", "earlier");
  chmod(Path("folder/real").c_str(), 0662);
  fs::create_symlink("folder/real", Path("link"));
  fs::create_symlink("folder/absent", Path("dangling"));
  Write("link", "new");
  Write("dangling", "first");
  EXPECT_TRUE(fs::is_symlink(Path("link")) && fs::is_symlink(Path("dangling")));
  EXPECT_EQ(Read("folder/real") + Read("folder/absent"), "newfirst");
  EXPECT_EQ(Mode("folder/real"), 0662);
  EXPECT_TRUE(WritePrivateFile(Path("link"), "tensor").ok());
  EXPECT_EQ(Mode("folder/real"), 0600);
}

TEST_F(OutputFile, PipesAndDescriptorsAreWrittenAsTheyAre) {
  ASSERT_EQ(mkfifo(Path("pipe").c_str(), 0600), 0);
  const Descriptor reader(open(Path("pipe").c_str(), O_RDONLY | O_NONBLOCK));
  Write("pipe", "ab");
  std::string received(4, '\0');
  EXPECT_EQ(read(reader.number(), received.data(), received.size()), 2);

  Write("log", "first\n");
  const Descriptor log(open(Path("log").c_str(), O_WRONLY | O_APPEND));
  EXPECT_TRUE(WriteFile("/dev/fd/" + std::to_string(log.number()), "second\n").ok());
  EXPECT_TRUE(log.Write("third\n"));
  EXPECT_EQ(Read("log"), "first\nsecond\nthird\n");
  EXPECT_FALSE(WriteFile("/dev/full", "x").ok());
}

}  // namespace
}  // namespace npusan::testing
