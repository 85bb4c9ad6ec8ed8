#include "simulator/compiler/source_rewriter.h"

#include "gmock/gmock.h"

namespace npusan::compiler {
namespace {

using ::testing::ElementsAre;

std::string Rewrite(std::string_view source) { return RewriteSource(source).text; }

TEST(SourceRewriter, TurnsLaunchesIntoCalls) {
  EXPECT_EQ(Rewrite("K<<<8, 0, s>>>(1, (T*)f(b));"), "K(1, (T*)f(b)), __npusan_launch(8, 0, s);");
  EXPECT_EQ(Rewrite("K<T><<<Count<T>>>>();"), "K<T>(), __npusan_launch(Count<T>);");
  EXPECT_EQ(Rewrite("K<<<(n >> 1)>>>(\")\");"), "K(\")\"), __npusan_launch((n >> 1));");
}

TEST(SourceRewriter, LetsOnlyPlainArgumentsConvert) {
  EXPECT_EQ(Rewrite("K<<<1>>>(a, b->c[i].f(1, 2));"),
            "K(__npusan_argument(a),__npusan_argument( b->c[i].f(1, 2))), __npusan_launch(1);");
  for (const std::string list : {"0, NULL, nullptr, 0x1f", "{a, b}", "rest...", "__VA_ARGS__",
                                 "Pick<a, b, c>()", "own", "\n#if x\n0\n#endif\n"}) {
    EXPECT_EQ(Rewrite("#define RUN(own) K<<<1>>>(" + list + ")"),
              "#define RUN(own) K(" + list + "), __npusan_launch(1)");
  }
}

TEST(SourceRewriter, KeepsLinesInLaunchesThatSpanThem) {
  EXPECT_EQ(Rewrite("K<<<1,// one\r\n0>>>(2);"), "K// one\r\n(2), __npusan_launch(1,  0);");
  EXPECT_EQ(Rewrite("#define RUN K<<<1,\\\r\n0>>>()"),
            "#define RUN K\\\r\n(), __npusan_launch(1,   0)");
}

TEST(SourceRewriter, LeavesOrdinaryCodeAlone) {
  for (const char* source :
       {"// K<<<1>>>()\n", "/* [aicore] */", "s = \"K<<<1>>>()\";", "s = R\"x(\"K<<<1>>>())x\";",
        "friend T& operator<<<>(T&, U);", "x = times[aicore] + grid[1][aicore];", "n = 1'000;",
        "f(\"l\");", "\xef\xbb\xbfint a;", "K<<<1", "void printf_impl(int);",
        "uint32_t n = get_block_idx();", "return get_block_idx();", "Box<__gm__ T> box;",
        "template <class T> struct Pointee<__gm__ T*> {};", "#define KERNEL_TASK_TYPE(a, b)"}) {
    EXPECT_EQ(Rewrite(source), source);
  }
}

TEST(SourceRewriter, RespellsDeviceSyntaxInPlace) {
  EXPECT_EQ(Rewrite("#define A [aicore]\n"), "#define A         \n");
  EXPECT_EQ(Rewrite("inline [host,  aicore] int f();"), "inline                 int f();");
  EXPECT_EQ(Rewrite("FORCED[host, aicore] __inline__[aicore]"),
            "FORCED               __inline__        ");
  EXPECT_EQ(Rewrite("[[block_local]] int n;"), "thread_local    int n;");
  EXPECT_EQ(Rewrite("struct Plain<__gm__ T> {};"), "struct Plain<__nogm T> {};");
  EXPECT_EQ(Rewrite(R"(asm("X" : "+l"(n)); f("+l");)"), R"(asm("X" : "+r"(n)); f("+l");)");
  EXPECT_EQ(Rewrite("KERNEL_TASK_TYPE(1, X);"), "NPUSAN_TASK_TYPE(1, X);");
  EXPECT_EQ(Rewrite("uint32_t get_block_idx();"), "uint32_t get_block_idx_unused();");
}

TEST(SourceRewriter, RespellsKernelTypesOnlyInAttributes) {
  EXPECT_EQ(Rewrite("__attribute__((aligned(aic), aiv)) void K(int aic) { f((aiv)); }"),
            "__attribute__((aligned(aic), NPUSAN_CORES(0, 1))) void K(int aic) { f((aiv)); }");
}

TEST(SourceRewriter, MakesOnlyArraysOnChipStatic) {
  EXPECT_EQ(Rewrite("{ __ubuf__ float a[2 * (N + 1)]; }"),
            "{ static __ubuf__ float a[2 * (N + 1)]; }");
  EXPECT_EQ(Rewrite("#if X\n__cbuf__ half a[4];"), "#if X\nstatic __cbuf__ half a[4];");
  for (const char* source : {"{ __ubuf__ float* a[2]; }", "{ __ubuf__ float* p = &a[0]; }",
                             "{ static __ubuf__ float a[2]; }", "void f(__ubuf__ float a[]);"}) {
    EXPECT_EQ(Rewrite(source), source);
  }
}

TEST(SourceRewriter, ReportsWhatTheSourceHolds) {
  const RewrittenSource kernel =
      RewriteSource("#include \"a b.h\"\n# include <c/d.h>\n__global__ __cube__ void K();");
  EXPECT_THAT(kernel.includes, ElementsAre("a b.h", "c/d.h"));
  EXPECT_TRUE(kernel.has_kernels);
  EXPECT_TRUE(kernel.names_cube_kernels);
  const RewrittenSource stub = RewriteSource("#ifndef __global__\n#define __global__\n#endif");
  EXPECT_FALSE(stub.has_kernels);
}

}  // namespace
}  // namespace npusan::compiler
