#include "compiler/aot/Interface.h"

#include "compiler/graph/GraphState.h"
#include "compiler/graph/ListText.h"
#include "dialects/weft/Graph.h"
#include "runtime/library/library.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/xxhash.h"

using llvm::StringRef;

namespace weft {

/// Its runs of letters and digits, joined by underscores.
static std::string wordsOf(StringRef name) {
  std::string words;
  for (auto [place, c] : llvm::enumerate(name)) {
    if (!llvm::isAlnum(c))
      continue;
    if (!words.empty() && !llvm::isAlnum(name[place - 1]))
      words += '_';
    words += c;
  }
  return words;
}

static bool isReserved(StringRef word) {
  // The keywords of C23, C++26 and GNU's dialects, and the lower-case macros of the compilers and
  // of the C and POSIX headers that take no arguments.
  static constexpr StringRef words =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await "
      "co_return co_yield compl complex concept const const_cast consteval constexpr constinit "
      "continue contract_assert decltype default delete do double dynamic_cast else enum errno "
      "explicit export extern false float for friend goto i386 if imaginary inline int linux long "
      "math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr operator or "
      "or_eq private protected public register reinterpret_cast requires restrict return short "
      "signed sizeof static static_assert static_cast stderr stdin stdout struct switch template "
      "this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix "
      "unsigned using virtual void volatile while xor xor_eq basename d_fileno h_addr h_errno "
      "sched_priority st_atime st_ctime st_mtime ";
  // POSIX keeps these starts for members that <signal.h> defines as macros.
  return words.contains((" " + word + " ").str()) || word.ends_with("_t") ||
         word.starts_with("sa_") || word.starts_with("si_") || word.starts_with("sigev_");
}

static std::string identifierFor(StringRef name, StringRef kind) {
  constexpr size_t longest = 64;
  std::string words = StringRef(wordsOf(name)).lower();
  if (words.empty() || llvm::isDigit(words[0]))
    words = kind.str() + "_" + words;
  words = StringRef(words).take_front(longest).rtrim('_').str();
  return isReserved(words) ? words + "_" : words;
}

std::vector<std::string> identifiersFor(llvm::ArrayRef<std::string> names, StringRef kind) {
  std::vector<std::string> identifiers;
  llvm::StringSet<> taken;
  for (const std::string &name : names) {
    identifiers.push_back(identifierFor(name, kind));
    if (identifiers.back() == name)
      taken.insert(name);
  }
  for (auto [name, identifier] : llvm::zip_equal(names, identifiers)) {
    std::string stem = StringRef(identifier).rtrim('_').str();
    for (int number = 2; identifier != name && !taken.insert(identifier).second; ++number)
      identifier = stem + "_" + std::to_string(number);
  }
  return identifiers;
}

static std::string prefixFor(StringRef name) {
  std::string words = wordsOf(name);
  // The runtime's own names, C's atomic_load and glibc's svc_run.
  bool clashes = StringRef(words + "_").starts_with_insensitive("weft_") || words == "atomic" ||
                 words == "svc";
  return words.empty() ? "model" : clashes || llvm::isDigit(words[0]) ? "model_" + words : words;
}

static std::vector<Interface::Tensor> withMembers(const std::vector<Parameter> &parameters,
                                                  StringRef kind) {
  auto names = llvm::map_to_vector(parameters, [](const Parameter &own) { return own.name; });
  std::vector<Interface::Tensor> tensors;
  for (auto [parameter, member] : llvm::zip_equal(parameters, identifiersFor(names, kind)))
    tensors.push_back({parameter, member, std::vector<std::string>(parameter.shape.size())});
  return tensors;
}

Interface Interface::of(const Graph &graph, const Programs &programs, StringRef name) {
  Interface interface{prefixFor(name), withMembers(programs.inputs, "input"),
                      withMembers(programs.outputs, "output")};
  detail::GraphState &state = *detail::Access::state(graph);
  std::lock_guard lock(state.mutex);
  // A mask belongs to the same argument as its data.
  int number = -1;
  for (Tensor &input : interface.inputs) {
    number += input.role != Parameter::Role::Mask;
    for (auto [axis, size] : llvm::enumerate(input.sizeNames))
      size = ir::sizeName(state.function(), number, axis);
    input.decidesSizes =
        llvm::any_of(state.function().getArgument(number).getUsers(), llvm::IsaPred<ir::ItemOp>);
  }
  return interface;
}

uint64_t Interface::signature() const {
  std::string text;
  for (const std::vector<Tensor> *side : {&inputs, &outputs}) {
    for (const Tensor &tensor : *side)
      text += llvm::formatv("{0} {1} {2} {3},", tensor.member, nameOf(tensor.dtype),
                            listText(tensor.order), tensor.device.name);
    text += ';';
  }
  return uint64_t{WEFT_LIBRARY_ABI_VERSION} << WEFT_SIGNATURE_HASH_BITS |
         llvm::xxh3_64bits(text) >> (64 - WEFT_SIGNATURE_HASH_BITS);
}

} // namespace weft
