// The elements of a model's tensors: raw, in typed fields, sparse, or in other files.
#include "compiler/graph/Extent.h"
#include "compiler/graph/ListText.h"
#include "compiler/onnx/Proto.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace weft::onnx {

namespace {
struct DataType {
  StringLiteral name;
  std::optional<DType> dtype = {};
};
} // namespace

/// In the order of TensorProto.DataType.
static constexpr DataType dataTypes[] = {{"UNDEFINED"},
                                         {"FLOAT", DType::F32},
                                         {"UINT8", DType::U8},
                                         {"INT8", DType::I8},
                                         {"UINT16", DType::U16},
                                         {"INT16", DType::I16},
                                         {"INT32", DType::I32},
                                         {"INT64", DType::I64},
                                         {"STRING"},
                                         {"BOOL", DType::Bool},
                                         {"FLOAT16", DType::F16},
                                         {"DOUBLE", DType::F64},
                                         {"UINT32", DType::U32},
                                         {"UINT64", DType::U64},
                                         {"COMPLEX64", DType::Complex64},
                                         {"COMPLEX128", DType::Complex128},
                                         {"BFLOAT16", DType::BF16},
                                         {"FLOAT8E4M3FN"},
                                         {"FLOAT8E4M3FNUZ"},
                                         {"FLOAT8E5M2"},
                                         {"FLOAT8E5M2FNUZ"},
                                         {"UINT4"},
                                         {"INT4"},
                                         {"FLOAT4E2M1"},
                                         {"FLOAT8E8M0"},
                                         {"UINT2"},
                                         {"INT2"},
                                         {"FLOAT6E2M3"},
                                         {"FLOAT6E3M2"}};

static bool isDataType(int64_t type) { return type >= 0 && type < std::ssize(dataTypes); }

std::optional<DType> findDType(int64_t type) {
  return isDataType(type) ? dataTypes[type].dtype : std::nullopt;
}

DType dtypeOf(int64_t type, const Twine &what) {
  if (std::optional<DType> dtype = findDType(type))
    return *dtype;
  fail(what + " has the dtype " +
       (isDataType(type) ? dataTypes[type].name.str() : std::to_string(type)) +
       ", which Weft lacks");
}

StringRef Storage::keep(std::unique_ptr<MemoryBuffer> file) {
  return buffers.emplace_back(std::move(file))->getBuffer();
}

static uint64_t bytesFor(DType dtype, const Shape &shape) {
  Result<Extent> extent = Extent::dense(dtype, shape, {});
  if (!extent)
    fail(extent.error().message);
  return extent->bytes;
}

[[noreturn]] static void failIn(StringRef tensor, const Error &error) {
  fail((tensor.empty() ? "a tensor with no name" : "tensor " + quoted(tensor)) + ": " +
       error.message);
}

static bool isInside(StringRef path, StringRef folder) {
  return path.consume_front(folder) && (path.starts_with('/') || folder.ends_with('/'));
}

StringRef Storage::fileAt(StringRef location) {
  std::string subject = "the external data " + quoted(location);
  if (!path)
    fail(subject + " can be read only for a model that is loaded from a file");
  if (location.empty() || location.contains('\0'))
    fail(subject + " is no file name");
  if (sys::path::is_absolute(location) || is_contained(split(location, '/'), ".."))
    fail(subject + " must lie in the model's folder: its path may not be absolute or hold '..'");

  // A cache of models may keep both the model and its data as links into one other folder.
  SmallString<128> folder(sys::path::parent_path(*path)), realFolder, realModel, real;
  if (folder.empty())
    folder = ".";
  for (std::error_code error :
       {sys::fs::real_path(folder, realFolder), sys::fs::real_path(*path, realModel),
        sys::fs::real_path(folder + "/" + location, real)})
    if (error)
      fail("cannot read " + subject + ": " + error.message());
  if (!isInside(real, realFolder) && !isInside(real, sys::path::parent_path(realModel)))
    fail(subject + " must lie in the model's folder, but a link leads out of it");
  if (!sys::fs::is_regular_file(real))
    fail(subject + " is not a regular file");

  if (!files.contains(real)) {
    auto file = readFile(real);
    if (!file)
      fail("cannot read " + subject + ": " + file.error().message);
    files[real] = keep(std::move(*file));
  }
  return files[real];
}

StringRef Storage::external(const Fields &fields, uint64_t expected) {
  auto numberAt = [&](StringRef key, uint64_t otherwise) {
    auto entry = fields.external.find(key);
    if (entry != fields.external.end() && entry->second.getAsInteger(10, otherwise))
      fail("the " + key + " of its external data must be a whole number, got " +
           quoted(entry->second));
    return otherwise;
  };
  if (!fields.external.contains("location"))
    fail("its external data has no location");
  StringRef location = fields.external.at("location"), file = fileAt(location);
  uint64_t offset = numberAt("offset", 0), length = numberAt("length", expected);
  if (offset > file.size() || length > file.size() - offset)
    fail(formatv("the external data {0} is cut short: it has {1} bytes, but {2} are needed at "
                 "offset {3}",
                 quoted(location), file.size(), length, offset));
  return file.substr(offset, length);
}

StringRef Storage::bytesIn(Fields &fields, DType dtype, uint64_t expected) {
  if (fields.isExternal)
    return external(fields, expected);
  if (fields.raw)
    return *fields.raw;
  if (dtype == DType::F32 || dtype == DType::Complex64)
    return decoded.emplace_back(std::move(fields.floats));
  if (dtype == DType::F64 || dtype == DType::Complex128)
    return decoded.emplace_back(std::move(fields.doubles));
  // An f16 or bf16 is given as its bits.
  std::string &bytes = decoded.emplace_back();
  for (int64_t entry : dtype == DType::I64                          ? fields.wide
                       : dtype == DType::U32 || dtype == DType::U64 ? fields.unsignedWide
                                                                    : fields.narrow)
    bytes.append(reinterpret_cast<const char *>(&entry), bytesOf(dtype));
  return bytes;
}

void Storage::fill(TensorProto &tensor, Fields fields) try {
  std::optional<DType> dtype = findDType(tensor.type);
  if (!dtype)
    return;
  uint64_t expected = bytesFor(*dtype, tensor.shape);
  tensor.bytes = bytesIn(fields, *dtype, expected);
  if (tensor.bytes.size() != expected)
    fail(formatv("{0} takes {1} bytes, but the file gives {2}", describeArray(*dtype, tensor.shape),
                 expected, tensor.bytes.size()));
} catch (const Error &error) {
  failIn(tensor.name, error);
}

TensorProto Storage::densify(const TensorProto &values, const TensorProto &indices,
                             const Shape &shape) try {
  std::optional<DType> dtype = findDType(values.type);
  if (!dtype)
    return {values.name, values.type, shape};
  // A few bytes of a file could otherwise ask for all the memory there is.
  constexpr uint64_t mostBytes = uint64_t{1} << 31;
  uint64_t size = bytesFor(*dtype, shape), width = bytesOf(*dtype);
  if (size > mostBytes || (densified += size) > mostBytes)
    fail("the sparse tensors of a model may stand for 2 GiB at most, got " +
         describeArray(*dtype, shape));

  // An entry's place is one row-major offset, or one index for each axis.
  int64_t count = values.bytes.size() / width;
  Shape ranges = indices.shape.size() == 2 ? shape : Shape{static_cast<int64_t>(size / width)};
  if (count > 0 &&
      (findDType(indices.type) != DType::I64 ||
       (indices.shape != Shape{count} && indices.shape != Shape{count, std::ssize(shape)})))
    fail(formatv("expected i64 indices for {0} values, got shape {1}", count,
                 listText(indices.shape)));
  std::string &bytes = decoded.emplace_back(size, '\0');
  const char *next = indices.bytes.data();
  for (int64_t entry = 0; entry < count; ++entry) {
    int64_t offset = 0;
    for (int64_t range : ranges) {
      auto index = support::endian::readNext<int64_t, endianness::little>(next);
      if (index < 0 || index >= range)
        fail(formatv("the index {0} is out of range for shape {1}", index, listText(shape)));
      offset = offset * range + index;
    }
    copy(values.bytes.substr(entry * width, width), bytes.data() + offset * width);
  }
  return {values.name, values.type, shape, bytes};
} catch (const Error &error) {
  failIn(values.name, error);
}

} // namespace weft::onnx
