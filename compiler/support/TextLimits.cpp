#include "compiler/support/TextLimits.h"

#include "dialects/weft/Graph.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::StringRef;

namespace weft {

/// The parser recurses once for each open bracket.
static constexpr size_t maxDepth = 64;
/// An alias may use others, so a few lines can stand for a type too large to print.
static constexpr size_t maxAliasUses = 1024;

namespace {
class Scanner {
public:
  explicit Scanner(StringRef text) : rest(text) {}
  /// Empty if the text is within the limits. Otherwise `rest` is where it is not.
  std::string scan();

  StringRef rest;

private:
  /// What an alias stands for, with those in it written out.
  struct Extent {
    size_t depth = 0, uses = 1;
  };

  void skipString();
  std::string takeName();
  std::string reach(size_t depth);

  llvm::SmallString<maxDepth> open;
  llvm::StringMap<Extent> aliases;
  /// The alias whose definition is being read.
  Extent *defining = nullptr;
  size_t ops = 0;
};
} // namespace

static bool isInName(char letter) {
  return llvm::isAlnum(letter) || StringRef("_$.").contains(letter);
}

void Scanner::skipString() {
  size_t at = 1;
  while (at < rest.size() && rest[at] != '"' && rest[at] != '\n')
    at += rest[at] == '\\' ? 2 : 1;
  rest = rest.substr(at + 1);
}

std::string Scanner::reach(size_t depth) {
  if (defining)
    defining->depth = std::max(defining->depth, depth);
  return depth > maxDepth
             ? llvm::formatv("expected brackets nested {0} deep at most", maxDepth).str()
             : "";
}

std::string Scanner::takeName() {
  char sigil = rest.front();
  // Only a name with a sigil may hold a dash.
  StringRef name =
      rest.take_front(1 + rest.drop_front()
                              .take_while([&](char letter) {
                                return isInName(letter) || (letter == '-' && !isInName(sigil));
                              })
                              .size());
  bool isDefined = rest.drop_front(name.size()).ltrim().starts_with('=');
  // Their expressions nest with no brackets.
  if (isInName(sigil) && (name == "affine_map" || name == "affine_set") && !isDefined)
    return "a graph cannot hold an " + name.str();
  if (sigil == '%' && isDefined && ++ops > ir::maxOps)
    return llvm::formatv("a graph must have {0} ops at most", ir::maxOps);
  if (open.empty() && (sigil == '%' || name == "module" || name == "func.func"))
    defining = nullptr;
  if (open.empty() && isDefined && (sigil == '!' || sigil == '#')) {
    defining = &aliases[name];
  } else if (auto used = aliases.find(name); used != aliases.end()) {
    if (defining && (defining->uses += used->second.uses) > maxAliasUses)
      return llvm::formatv("expected an alias made of {0} others at most", maxAliasUses);
    if (std::string fault = reach(open.size() + used->second.depth); !fault.empty())
      return fault;
  }
  rest = rest.drop_front(name.size());
  return "";
}

std::string Scanner::scan() {
  constexpr llvm::StringLiteral opening = "([{<", closing = ")]}>";
  while (!rest.empty()) {
    char letter = rest.front();
    std::string fault;
    if (letter == '"') {
      defining = open.empty() ? nullptr : defining;
      skipString();
    } else if (rest.starts_with("//")) {
      rest = rest.substr(rest.find_first_of("\r\n"));
    } else if (llvm::isAlpha(letter) || StringRef("_%!#@^").contains(letter)) {
      fault = takeName();
    } else if (!rest.consume_front("->")) {
      if (opening.contains(letter)) {
        open.push_back(closing[opening.find(letter)]);
        fault = reach(open.size());
      } else if (!open.empty() && open.back() == letter) {
        open.pop_back();
      }
      rest = rest.drop_front(fault.empty() ? 1 : 0);
    }
    if (!fault.empty())
      return fault;
  }
  return "";
}

Status checkTextLimits(StringRef text, StringRef name) {
  Scanner scanner(text);
  std::string fault = scanner.scan();
  if (fault.empty())
    return {};
  StringRef before = text.drop_back(scanner.rest.size());
  return Error{llvm::formatv("{0}:{1}:{2}: {3}", name, before.count('\n') + 1,
                             before.size() - before.rfind('\n'), fault)};
}

} // namespace weft
