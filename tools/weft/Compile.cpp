// `weft compile`: a library and its header, or a listing.
#include "Commands.h"
#include "Failure.h"
#include "Model.h"
#include "OutputFiles.h"
#include "Progress.h"

#include <fstream>
#include <iostream>

namespace fs = std::filesystem;

namespace weft::cli {
namespace {

/// Without the version of a shared library, as in libmodel.so.1.2.
fs::path withoutVersion(const fs::path &path) {
  fs::path shorter = path;
  while (shorter.has_extension() &&
         shorter.extension().string().find_first_not_of(".0123456789") == std::string::npos)
    shorter.replace_extension();
  return shorter.extension() == ".so" ? shorter : path;
}

/// The user has not named this file, so it may be one of their own.
void refuseToReplaceForeign(const std::string &header) {
  std::error_code absent;
  std::string line;
  if (!fs::exists(header, absent))
    return;
  if (fs::is_regular_file(header, absent))
    std::getline(std::ifstream(header), line);
  if (!line.starts_with("/* Written by Weft."))
    fail(header, ": exists, and Weft did not write it; name the header with --header");
}

void writeListing(Listing listing, const Options &options) {
  std::vector<std::string> paths = {options.productPath};
  std::erase(paths, "");
  OutputFiles files(paths, options.model);
  auto generate = [&] {
    Progress progress(options.model, Progress::Shown::OnTerminal);
    return orFail(emit(loadModel(options).graph, listing, options.compile));
  };
  std::string text = generate();
  if (paths.empty())
    std::cout << text;
  else
    files.write({{{text}}});
}

void writeLibrary(LibraryOptions::Kind kind, const Options &options) {
  fs::path plain = withoutVersion(options.productPath);
  std::string header = options.headerPath, stem = plain.stem();
  if (header.empty()) {
    header = fs::path(plain).replace_extension(".h");
    refuseToReplaceForeign(header);
  }
  OutputFiles files({options.productPath, header}, options.model);
  bool hasLib = plain.extension() != ".o" && stem.starts_with("lib");
  auto generate = [&] {
    Progress progress(options.model, Progress::Shown::Always);
    return orFail(compileLibrary(
        loadModel(options).graph,
        {.name = options.name.value_or(stem.substr(hasLib ? 3 : 0)),
         .kind = kind,
         .target = options.hasTarget ? options.compile.target : "",
         .fuse = options.compile.fuse,
         .device = options.compile.device,
         .tf32 = options.compile.tf32,
         .precise = options.compile.precise,
         .soname = plain.extension() == ".so" ? fs::path(options.productPath).filename() : "",
         .progress = [&](int64_t done, int64_t total) { progress.report(done, total); }}));
  };
  Library library = generate();
  files.write({{library.pieces, kind == LibraryOptions::Kind::Shared}, {{library.header}}});
}

} // namespace

std::optional<Product> productForName(const std::string &path) {
  using Kind = LibraryOptions::Kind;
  static const std::map<fs::path, Product> products = {
      {".so", Kind::Shared},  {".a", Kind::Static},      {".o", Kind::Object},
      {".ll", Listing::Llvm}, {".s", Listing::Assembly}, {".ptx", Listing::Ptx}};
  auto found = products.find(withoutVersion(path).extension());
  return found == products.end() ? std::nullopt : std::optional(found->second);
}

void compileCommand(const Options &options) {
  if (const auto *listing = std::get_if<Listing>(&*options.product))
    writeListing(*listing, options);
  else
    writeLibrary(std::get<LibraryOptions::Kind>(*options.product), options);
}

} // namespace weft::cli
