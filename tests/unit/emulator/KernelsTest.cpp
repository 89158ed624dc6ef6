// What each instruction computes, and that each kind of fault is reported.

#include "tests/unit/emulator/Fixture.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <numeric>
#include <random>
#include <set>

namespace weft::testing {
namespace {

const std::string barrier = "\ncall void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n";
const std::string commit = "\ncall void @llvm.nvvm.cp.async.commit.group()\n";

std::string waitFor(int groupsLeft) {
  return "\ncall void @llvm.nvvm.cp.async.wait.group(i32 " + std::to_string(groupsLeft) + ")\n";
}

/// Of 16 bytes, from an offset in %q to one in shared memory.
std::string copyAsync(int to, int from, int sourceSize = 16) {
  std::string name = "%copy" + std::to_string(to);
  return "\n" + name + " = getelementptr i8, ptr %q, i32 " + std::to_string(from) + "\n" + name +
         "g = addrspacecast ptr " + name + " to ptr addrspace(1)\n" +
         "call void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3) getelementptr (i8, "
         "ptr addrspace(3) @s, i32 " +
         std::to_string(to) + "), ptr addrspace(1) " + name + "g, i32 " +
         std::to_string(sourceSize) + ")\n";
}

/// Puts %all in the thread's own place in %p.
std::string storeOwnStruct(const std::string &type) {
  return "%own = getelementptr " + type + ", ptr %p, i32 %t\n store " + type + " %all, ptr %own";
}

Words iota(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

class Instructions : public Emulator {
protected:
  /// `body` makes the i32 %y of the i32 %x, which is also the float %f.
  static Words map(const std::string &body, const Words &inputs) {
    CUdeviceptr out = allocate(4 * inputs.size());
    ok(run("%x = load i32, ptr %qt\n %f = bitcast i32 %x to float\n" + body +
               "\n store i32 %y, ptr %pt",
           out, upload(inputs), {unsigned(inputs.size())}));
    return download(out, inputs.size());
  }
  /// The same, where `body` makes the float %g.
  static Words mapFloats(const std::string &body, const Words &inputs) {
    return map(body + "\n %y = bitcast float %g to i32", inputs);
  }
};

TEST_F(Instructions, ArgumentsOfEveryTypeArrive) {
  CUfunction function = load(R"(
    define ptx_kernel void @k(i1 %c, ptr addrspace(1) %p, i32 %i, float %f, i64 %l, double %d) {
      %a = sitofp i32 %i to double
      %b = fpext float %f to double
      %e = sitofp i64 %l to double
      %ab = fadd double %a, %b
      %ed = fadd double %e, %d
      %all = fadd double %ab, %ed
      %r = select i1 %c, double %all, double 0.0
      store double %r, ptr addrspace(1) %p
      ret void
    })");
  bool c = true;
  CUdeviceptr p = allocate(8);
  int32_t i = -3;
  float f = 0.5;
  int64_t l = 1LL << 40;
  double d = 0.125;
  void *arguments[] = {&c, &p, &i, &f, &l, &d};
  ok(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  i = 99;
  EXPECT_EQ(download<double>(p, 1)[0], 0x1p40 - 2.375);
}

TEST_F(Instructions, DivisionNeverTraps) {
  EXPECT_EQ(map("%y = sdiv i32 -2147483648, %x", {0, ~0U, 2}), (Words{~0U, 1U << 31, 3U << 30}));
  EXPECT_EQ(map("%y = srem i32 -2147483648, %x", {0, ~0U, 3}), (Words{~0U, 0, -2U}));
  EXPECT_EQ(map("%y = udiv i32 7, %x", {0, ~0U, 2}), (Words{~0U, 0, 3}));
}

TEST_F(Instructions, ShiftsClampAndConversionsSaturate) {
  EXPECT_EQ(map("%y = shl i32 1, %x", {31, 32, 33}), (Words{1U << 31, 0, 0}));
  EXPECT_EQ(map("%y = ashr i32 -8, %x", {1, 32}), (Words{-4U, ~0U}));
  EXPECT_EQ(map("%y = fptosi float %f to i32", {0x7F800000, 0xFF800000, 0x7FC00000, 0xC0300000}),
            (Words{0x7FFFFFFF, 1U << 31, 0, -2U}));
}

TEST_F(Instructions, ExtremesAndLogicalSelects) {
  Words x = {1, 9, -1U};
  EXPECT_EQ(map("%y = call i32 @llvm.smax.i32(i32 %x, i32 5)", x), (Words{5, 9, 5}));
  EXPECT_EQ(map("%y = call i32 @llvm.umin.i32(i32 %x, i32 5)", x), (Words{1, 5, 5}));
  EXPECT_EQ(map("%l = icmp sgt i32 %x, 0\n %h = icmp slt i32 %x, 5\n"
                "%in = select i1 %l, i1 %h, i1 false\n %y = zext i1 %in to i32",
                x),
            (Words{1, 0, 0}));
  EXPECT_EQ(mapFloats("%g = call float @llvm.maxnum.f32(float %f, float -0.0)", {0, 0x7FC00000}),
            (Words{0, 1U << 31}));
}

TEST_F(Instructions, OnlyFmaIsFused) {
  // (1 + 2^-12)^2 = 1 + 2^-11 + 2^-24, and the last term is lost when the product is rounded.
  Words x = {std::bit_cast<uint32_t>(1 + 0x1p-12F)};
  EXPECT_EQ(mapFloats("%m = fmul float %f, %f\n %g = fadd float %m, -1.0", x)[0],
            std::bit_cast<uint32_t>(0x1p-11F));
  EXPECT_EQ(mapFloats("%g = call float @llvm.fma.f32(float %f, float %f, float -1.0)", x)[0],
            std::bit_cast<uint32_t>(0x1p-11F + 0x1p-24F));
}

TEST_F(Instructions, SubnormalsRoundToNearestWhateverTheCallerDoes) {
  std::fesetround(FE_UPWARD);
  Words halves = mapFloats("%g = fmul float %f, 0.5", {4, 5, 0xFFC00000});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(halves, (Words{2, 2, 0x7FFFFFFF}));
}

TEST_F(Instructions, HalvesRoundOnce) {
  const std::string toBits = "\n %i = bitcast half %h to i16\n %y = zext i16 %i to i32";
  // A tie, the first value that overflows, and the least subnormal.
  EXPECT_EQ(map("%h = fptrunc float %f to half" + toBits, {0x3F801000, 0x477FF000, 0x33800000}),
            (Words{0x3C00, 0x7C00, 1}));
  // Just above that tie, by less than a float can hold.
  EXPECT_EQ(map("%d = fpext float %f to double\n %e = fadd double %d, 1.0e-12\n"
                "%h = fptrunc double %e to half" +
                    toBits,
                {0x3F801000}),
            Words{0x3C01});
  EXPECT_EQ(mapFloats("%i = trunc i32 %x to i16\n %h = bitcast i16 %i to half\n"
                      "%g = fpext half %h to float",
                      {1, 0xFC00}),
            (Words{0x33800000, 0xFF800000}));
}

TEST_F(Instructions, ShuffleExchangesWithinAWarp) {
  Words got =
      map("%y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %x, i32 5, i32 31)", iota(64));
  // With a bound of 15, a lane whose partner lies above it keeps its own value.
  Words bounded =
      map("%y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %x, i32 16, i32 15)", iota(64));
  for (uint32_t t = 0; t < 64; ++t) {
    EXPECT_EQ(got[t], t ^ 5);
    EXPECT_EQ(bounded[t], t & ~16U);
  }
}

const std::string writeOwn = "store i32 %t, ptr addrspace(3) %st\n";
const std::string readOpposite = R"(
  %o = sub i32 63, %t
  %so = getelementptr i32, ptr addrspace(3) @s, i32 %o
  %y = load i32, ptr addrspace(3) %so
)";

TEST_F(Instructions, BarrierPublishesSharedMemory) {
  Words expected = iota(64);
  std::ranges::reverse(expected);
  EXPECT_EQ(map(writeOwn + barrier + readOpposite, iota(64)), expected);
}

TEST_F(Instructions, FreshMemoryIsPoisoned) {
  EXPECT_EQ(download(allocate(8), 2), Words(2, poisonWord));
  CUdeviceptr out = allocate(128);
  ok(run("%y = load i32, ptr addrspace(3) %st\n store i32 %y, ptr %pt\n" + writeOwn, out, 0,
         {32, 2}));
  EXPECT_EQ(download(out, 32), Words(32, poisonWord));
}

TEST_F(Instructions, OrderChangesFromLaunchToLaunchUnlessItIsSet) {
  // Each thread learns which ran before it.
  CUfunction function = load(kernelAround(R"(
    %base = mul i32 %b, 64
    %me = add i32 %base, %t
    %before = atomicrmw xchg ptr %q, i32 %me monotonic
    %own = getelementptr i32, ptr %p, i32 %me
    store i32 %before, ptr %own)"));
  auto predecessors = [&] {
    CUdeviceptr out = allocate(4 * 128);
    ok(launch(function, out, upload(Words{~0U}), {64, 2}));
    return download(out, 128);
  };
  EXPECT_EQ((std::set{predecessors(), predecessors(), predecessors()}).size(), 3U);

  auto under = [&](const char *order) {
    Variable variable("WEFT_EMULATOR_ORDER", order);
    return predecessors();
  };
  Words forward = under("forward"), backward = under("backward");
  for (uint32_t t = 0; t < 128; ++t) {
    EXPECT_EQ(forward[t], t - 1);
    EXPECT_EQ(backward[t], t == 127 ? ~0U : t + 1);
  }
  EXPECT_EQ(under("7"), under("7"));
  EXPECT_NE(under("7"), under("8"));
}

TEST_F(Instructions, AsyncCopiesLandAtTheWaitThatCoversThem) {
  CUdeviceptr out = allocate(32);
  int64_t loaded = weft_emulator_count("bytes_loaded");
  ok(run(copyAsync(0, 16) + commit + copyAsync(16, 4096, 0) + commit + waitFor(1) + R"(
           %first = load <4 x i32>, ptr addrspace(3) @s
           store <4 x i32> %first, ptr %p)" +
             waitFor(0) + R"(
           %second = load <4 x i32>, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @s, i32 16)
           %rest = getelementptr i8, ptr %p, i32 16
           store <4 x i32> %second, ptr %rest)",
         out, upload(iota(8)), {1}));
  EXPECT_EQ(download(out, 8), (Words{4, 5, 6, 7, 0, 0, 0, 0}));
  EXPECT_EQ(weft_emulator_count("bytes_loaded") - loaded, 16);
}

TEST_F(Instructions, LoadMatrixGivesEachLaneAWordOfEachMatrix) {
  for (uint32_t matrices : {2, 4}) {
    std::string type = matrices == 2 ? "{i32, i32}" : "{i32, i32, i32, i32}";
    // Lanes name the rows from the last to the first.
    std::ostringstream body;
    body << R"(
      %from = getelementptr <4 x i32>, ptr %q, i32 %t
      %row = load <4 x i32>, ptr %from
      %to = getelementptr <4 x i32>, ptr addrspace(3) @s, i32 %t
      store <4 x i32> %row, ptr addrspace(3) %to
      %o = sub i32 31, %t
      %named = getelementptr <4 x i32>, ptr addrspace(3) @s, i32 %o)"
         << barrier << "%all = call " << type << " @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x"
         << matrices << ".b16.p3(ptr addrspace(3) %named)\n"
         << storeOwnStruct(type);
    CUdeviceptr out = allocate(512);
    ok(run(body.str(), out, upload(iota(128))));
    Words got = download(out, 32 * matrices);
    // In the order of the lanes that name the rows, lane l's word m is word 32m + l.
    for (uint32_t lane = 0; lane < 32; ++lane)
      for (uint32_t m = 0; m < matrices; ++m) {
        uint32_t word = 32 * m + lane;
        EXPECT_EQ(got[lane * matrices + m], (31 - word / 4) * 4 + word % 4);
      }
  }
}

/// A fragment layout in the notation of CUTLASS's MMA_Traits, which is not how the emulator states
/// it: the strides, in a column-major matrix, of lane % 4, of lane / 4, and of each bit of a
/// value's index.
struct Layout {
  int member, group;
  std::vector<int> bits;

  int operator()(int lane, int value) const {
    int place = lane % 4 * member + lane / 4 * group;
    for (size_t bit = 0; bit < bits.size(); ++bit)
      place += (value >> bit & 1) * bits[bit];
    return place;
  }
};

struct Product {
  std::string intrinsic, registerType;
  int depth;
  Layout a, b;
  uint32_t (*encode)(int);
};

TEST_F(Instructions, MatrixProductsFollowTheFragmentLayouts) {
  const Layout wideA = {32, 1, {16, 8, 128}}, wideB = {16, 1, {8, 64}}, sums = {32, 1, {16, 8}};
  const Product products[] = {
      {"m16n8k16.row.col.f32.f32", "<2 x half>", 16, wideA, wideB,
       [](int value) -> uint32_t { return std::bit_cast<uint16_t>(_Float16(value)); }},
      {"m16n8k16.row.col.bf16", "i32", 16, wideA, wideB,
       [](int value) { return std::bit_cast<uint32_t>(float(value)) >> 16; }},
      // The low 13 bits must not count.
      {"m16n8k8.row.col.tf32", "i32", 8, {16, 1, {8, 64}}, {8, 1, {32}}, [](int value) {
         return std::bit_cast<uint32_t>(float(value)) | 0x1FFF;
       }}};
  std::minstd_rand random(1);
  for (const Product &product : products) {
    auto draw = [&](int count) {
      std::vector<int> values(count);
      std::ranges::generate(values, [&] { return int(random() % 199) - 99; });
      return values;
    };
    auto a = draw(16 * product.depth), b = draw(8 * product.depth), c = draw(16 * 8);
    int perWord = product.depth / 8;
    Words registers(10 * 32);
    for (int lane = 0; lane < 32; ++lane) {
      auto put = [&](int first, int index, int value) {
        registers[(first + index / perWord) * 32 + lane] |= product.encode(value)
                                                            << index % perWord * 16;
      };
      for (int i = 0; i < 4 * perWord; ++i)
        put(0, i, a[product.a(lane, i)]);
      for (int i = 0; i < 2 * perWord; ++i)
        put(4, i, b[product.b(lane, i)]);
      for (int i = 0; i < 4; ++i)
        registers[(6 + i) * 32 + lane] = std::bit_cast<uint32_t>(float(c[sums(lane, i)]));
    }

    std::ostringstream body, operands;
    for (int i = 0; i < 10; ++i) {
      std::string type = i < 6 ? product.registerType : "float";
      body << "%a" << i << " = getelementptr i32, ptr %qt, i32 " << 32 * i << "\n"
           << "%r" << i << " = load " << type << ", ptr %a" << i << "\n";
      operands << (i ? ", " : "") << type << " %r" << i;
    }
    const char *four = "{float, float, float, float}";
    body << "%all = call " << four << " @llvm.nvvm.mma." << product.intrinsic << "("
         << operands.str() << ")\n"
         << storeOwnStruct(four);
    CUdeviceptr out = allocate(512);
    ok(run(body.str(), out, upload(registers)));

    auto got = download<float>(out, 128);
    for (int i = 0; i < 128; ++i) {
      int place = sums(i / 4, i % 4), m = place % 16, n = place / 16, expected = c[place];
      for (int k = 0; k < product.depth; ++k)
        expected += a[m + 16 * k] * b[n + 8 * k];
      ASSERT_EQ(got[i], expected) << product.intrinsic << " at " << m << ", " << n;
    }
  }
}

using Faults = Emulator;
constexpr CUresult illegal = CUDA_ERROR_ILLEGAL_ADDRESS, failed = CUDA_ERROR_LAUNCH_FAILED,
                   misaligned = CUDA_ERROR_MISALIGNED_ADDRESS;
const std::string storeOwn = "store i32 %t, ptr %pt\n";

TEST_F(Faults, ReportNamesThePlaceAndTheContextGoesOn) {
  CUdeviceptr small = allocate(127), large = allocate(128);
  CUfunction function = load(kernelAround(storeOwn));
  ok(launch(function, small));
  ok(launch(function, large));
  std::ostringstream place;
  place << "kernel 'k', block 0, thread 31: store of 4 bytes at global address 0x" << std::hex
        << small + 124 << ": it is out of bounds, at offset 124 of the allocation of 127 bytes";
  EXPECT_TRUE(fails(cuStreamSynchronize(nullptr), illegal, place.str()));
  EXPECT_EQ(download(large, 1)[0], poisonWord);
  ok(launch(function, large));
  EXPECT_EQ(download(large, 32), iota(32));
}

TEST_F(Faults, GlobalMemoryThatIsNotTheKernels) {
  CUdeviceptr memory = allocate(256);
  EXPECT_TRUE(fails(run("%x = load i32, ptr %pt", memory - 4), illegal, "at offset -4"));
  EXPECT_TRUE(fails(run("%x = atomicrmw xchg ptr %p, i64 1 monotonic", memory + 256), illegal));
  EXPECT_TRUE(fails(run(copyAsync(0, 256), 0, memory, {1}), illegal, "cp.async"));
  EXPECT_TRUE(fails(run(storeOwn, 0), illegal, "no allocation"));
  Words host(32);
  EXPECT_TRUE(fails(run(storeOwn, CUdeviceptr(host.data())), illegal, "host memory"));
  ok(cuMemFree(memory));
  EXPECT_TRUE(fails(run(storeOwn, memory), illegal, "freed"));

  for (auto [device, reason] : {std::pair(0, "another context"), std::pair(1, "on device 1")}) {
    CUcontext other = nullptr;
    ok(cuCtxCreate(&other, nullptr, 0, device));
    CUdeviceptr foreign = allocate(128);
    ok(cuCtxPopCurrent(nullptr));
    EXPECT_TRUE(fails(run(storeOwn, foreign), illegal, reason));
    ok(cuCtxDestroy(other));
  }
}

TEST_F(Faults, SharedMemoryOutOfBounds) {
  EXPECT_TRUE(fails(run(writeOwn, 0, 0, {32, 1, 124}), illegal, "shared offset 124"));
  EXPECT_TRUE(fails(run("%g = addrspacecast ptr addrspace(3) %st to ptr\n"
                        "%before = getelementptr i8, ptr %g, i32 -4\n %x = load i32, ptr %before",
                        0),
                    illegal, "shared offset -4"));
}

TEST_F(Faults, Misalignment) {
  CUdeviceptr memory = allocate(256);
  EXPECT_TRUE(fails(run("%x = load <4 x i32>, ptr %p, align 16", memory + 8), misaligned, "to 16"));
  ok(run("%x = load <4 x i32>, ptr %p, align 8", memory + 8));
  EXPECT_TRUE(fails(run("%x = load i64, ptr addrspace(3) %st, align 8", 0), misaligned, "shared"));
  EXPECT_TRUE(fails(run(copyAsync(8, 0), 0, memory, {1}), misaligned, "shared"));
  EXPECT_TRUE(fails(run(copyAsync(0, 8), 0, memory, {1}), misaligned, "global"));
  EXPECT_TRUE(fails(run("%m = call {i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.b16.p3("
                        "ptr addrspace(3) %st)",
                        0),
                    misaligned, "ldmatrix"));
}

TEST_F(Faults, Divergence) {
  auto split = [](int at, const std::string &low, const std::string &high) {
    return run("%c = icmp ult i32 %t, " + std::to_string(at) +
                   "\n br i1 %c, label %low, label %high\n low:\n" + low + "\n ret void\n high:\n" +
                   high,
               0, 0, {64});
  };
  std::string shuffle = "%y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 0, i32 1, i32 31)";
  for (int at : {7, 32}) {
    EXPECT_TRUE(fails(split(at, barrier, ""), failed, "has returned"));
    EXPECT_TRUE(fails(split(at, barrier, barrier), failed, "barrier #1"));
  }
  EXPECT_TRUE(fails(split(7, shuffle, ""), failed, "shfl.sync"));
  ok(split(32, shuffle, ""));
  EXPECT_TRUE(fails(run(shuffle, 0, 0, {40}), failed, "warp of 8"));
}

TEST_F(Faults, MissingBarrierInEveryOrder) {
  const std::string writeFirst = "store i32 %t, ptr addrspace(3) @s";
  const std::string racy[] = {writeOwn + readOpposite, writeOwn + barrier + readOpposite + writeOwn,
                              writeFirst};
  for (const char *order : {"forward", "backward", "3"}) {
    Variable variable("WEFT_EMULATOR_ORDER", order);
    for (const std::string &body : racy)
      EXPECT_TRUE(fails(run(body, 0, 0, {64}), failed, "race")) << body;
  }
  ok(run("store i32 1, ptr addrspace(3) @s", 0, 0, {64}));
  ok(run("%own = getelementptr i8, ptr addrspace(3) @s, i32 %t\n %v = trunc i32 %t to i8\n"
         "store i8 %v, ptr addrspace(3) %own",
         0));
}

TEST_F(Faults, MissingWaitForACopy) {
  CUdeviceptr memory = allocate(16);
  auto copyThenRead = [&](const std::string &byCopier, const std::string &byAll) {
    return run(
        "%c = icmp eq i32 %t, 0\n br i1 %c, label %copy, label %all\n copy:" + copyAsync(0, 0) +
            byCopier + "br label %all\n all:\n" + byAll + "%x = load i32, ptr addrspace(3) @s",
        0, memory);
  };
  EXPECT_TRUE(fails(copyThenRead(commit, barrier), failed, "has not been waited for"));
  EXPECT_TRUE(fails(copyThenRead(commit + waitFor(1), barrier), failed, "has not been waited for"));
  EXPECT_TRUE(fails(copyThenRead(waitFor(0), barrier), failed, "has not been waited for"));
  EXPECT_TRUE(fails(copyThenRead(commit, barrier + waitFor(0)), failed));
  ok(copyThenRead(commit + waitFor(0), barrier));
}

TEST_F(Faults, NonCoherentLoadOfWhatTheLaunchWrites) {
  CUdeviceptr memory = allocate(256);
  CUfunction function =
      load(kernelAround("%x = load i32, ptr %qt, !invariant.load !{}\n" + storeOwn));
  // More launches than the marks in memory can tell apart without being cleared.
  for (int i = 0; i < 301; ++i)
    ok(launch(function, memory + i % 3 % 2 * 128, memory + 128 - i % 3 % 2 * 128));
  ok(cuCtxSynchronize());
  ok(launch(function, memory + 124, memory));
  EXPECT_TRUE(fails(cuCtxSynchronize(), failed, "non-coherent"));
}

TEST_F(Faults, TrapsAndBrokenPromises) {
  EXPECT_TRUE(fails(run("call void @llvm.trap()", 0), failed, "trap"));
  EXPECT_TRUE(fails(run("unreachable\n rest:", 0), failed, "unreachable"));
  EXPECT_TRUE(fails(run("%c = icmp ne i32 %t, 9\n call void @llvm.assume(i1 %c)", 0), failed,
                    "thread 9: an llvm.assume"));
}

TEST_F(Faults, WhatIsNotModelledIsRefusedAtLoad) {
  const std::pair<std::string, const char *> cases[] = {
      {kernelAround("%x = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()"), "tid.y"},
      {kernelAround("%x = call float @llvm.exp2.f32(float 1.0)"), "llvm.exp2"},
      {kernelAround("%x = alloca i32"), "alloca"},
      {kernelAround("%x = frem float 1.0, 2.0"), "frem"},
      {kernelAround("%x = fdiv afn float 1.0, 2.0"), "fast math"},
      {kernelAround("%x = load <8 x i32>, ptr %p"), "<8 x i32>"},
      {kernelAround("call void asm sideeffect \"exit;\", \"\"()"), "exit;"},
      {kernelAround("%y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 3, i32 0, i32 1, i32 31)"),
       "mask"},
      {"declare void @outside()\n" + kernelAround("call void @outside()"), "@outside"},
      {"@table = addrspace(1) constant i32 1\n" + kernelAround(""), "'table'"}};
  for (const auto &[ir, name] : cases) {
    CUmodule module = nullptr;
    EXPECT_TRUE(
        fails(cuModuleLoadData(&module, imageOf(ir).c_str()), CUDA_ERROR_NOT_SUPPORTED, name));
  }
}

} // namespace
} // namespace weft::testing
