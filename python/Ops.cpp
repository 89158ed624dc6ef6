// `build`, which calls any function of the builder by its name. Its positional arguments are the
// function's, and its keywords are the fields of the function's options.
#include "Options.h"
#include "weft/Gradients.h"

#include <nanobind/stl/string.h>

#include <cctype>
#include <unordered_map>

namespace nb = nanobind;

namespace weft::python {
namespace {

class Arguments {
public:
  Arguments(const nb::args &positional, const nb::kwargs &keywords)
      : fields(keywords), positional(positional) {}

  template <typename Parameter>
  std::remove_cvref_t<Parameter> next() {
    using T = std::remove_cvref_t<Parameter>;
    if constexpr (std::is_same_v<T, Caller>) {
      return {};
    } else if constexpr (requires(T options) { fill(fields, options); }) {
      T options;
      fill(fields, options);
      return options;
    } else {
      if (taken == positional.size())
        throw nb::type_error("too few arguments");
      return convert(positional[taken++], As<T>());
    }
  }

  void finish() const {
    if (taken < positional.size() || !fields.areAllTaken())
      throw nb::type_error("too many arguments");
  }

  Fields fields;

private:
  const nb::args &positional;
  size_t taken = 0;
};

/// The builder's own messages name the op already.
struct Mistake {
  Error error;
};

nb::object toPython(const Tensor &tensor) {
  if (Status status = tensor.status(); !status)
    throw Mistake{status.error()};
  return nb::cast(tensor, nb::rv_policy::copy);
}

nb::object toPython(const Size &size) {
  std::optional<int64_t> number = size.known();
  return number ? nb::int_(*number) : nb::cast(size, nb::rv_policy::copy);
}

nb::object toPython(const Tensors &tensors) {
  nb::list list;
  for (const Tensor &tensor : tensors)
    list.append(toPython(tensor));
  return list;
}

using Op = std::function<nb::object(Arguments &)>;

template <typename Result, typename... Parameters>
Op op(Result (*function)(Parameters...)) {
  return [function](Arguments &arguments) {
    // Braces keep the order.
    std::tuple<std::remove_cvref_t<Parameters>...> values{arguments.next<Parameters>()...};
    arguments.finish();
    return toPython(std::apply(function, values));
  };
}

/// For a name that has overloads.
template <typename Signature>
Op overload(Signature *function) {
  return op(function);
}

std::string snakeCase(std::string_view name) {
  std::string snake;
  for (char letter : name)
    snake += std::isupper(letter) ? std::string{'_', static_cast<char>(std::tolower(letter))}
                                  : std::string(1, letter);
  return snake;
}

std::unordered_map<std::string, Op> allOps() {
  using Tensors_ = const std::vector<Tensor> &;
  using Arithmetic = Size(const SizeOperand &, const SizeOperand &);
  std::unordered_map<std::string, Op> ops = {
      {"grad", overload<Tensors(const Tensor &, Tensors_, Caller)>(grad)},
      {"vjp", overload<Tensors(Tensors_, Tensors_, Tensors_, Caller)>(vjp)},
      {"to", overload<Tensor(const Tensor &, DType, const ToOptions &, Caller)>(to)},
      {"to_device", overload<Tensor(const Tensor &, const Device &, std::optional<DType>,
                                    const ToOptions &, Caller)>(to)},
      {"size", op(+[](const Tensor &x, int64_t axis) { return x.size(axis); })},
      {"size_add", overload<Arithmetic>(operator+)},
      {"size_sub", overload<Arithmetic>(operator-)},
      {"size_mul", overload<Arithmetic>(operator*)},
      {"size_floordiv", op(floorDiv)},
      {"size_max", overload<Arithmetic>(maximum)},
      {"size_min", overload<Arithmetic>(minimum)},
  };
  auto enter = [&](std::string_view name, Op own) { ops[snakeCase(name)] = std::move(own); };

#define WEFT_UNARY(function, name) enter(#function, overload<Tensor(const Operand &)>(function));
#define WEFT_UNARY_WITH(function, name, Options)                                                   \
  enter(#function, overload<Tensor(const Operand &, const Options &)>(function));
#define WEFT_BINARY(function, name, Options)                                                       \
  enter(#function, overload<Tensor(const Operand &, const Operand &, const Options &)>(function));
#include "weft/ops/Elementwise.def"

  // clang-format off
#define OP(function) enter(#function, op(weft::function))
  OP(clamp); OP(where); OP(sizeAt);
  OP(conv); OP(convTranspose); OP(fusedPadConv2d); OP(fusedResizeAndPadConv2d);
  OP(indexSelect); OP(indexSum); OP(gather); OP(scatter); OP(topk);
  OP(cat); OP(stack); OP(hstack); OP(vstack); OP(columnStack); OP(broadcastTensors); OP(meshgrid);
  OP(kron);
  OP(maskedTensor); OP(fromNans); OP(fromLengths); OP(fromCoo); OP(fromCsr); OP(getData);
  OP(getMask); OP(toTensor);
  OP(matmul); OP(dot); OP(einsum); OP(scaledDotProductAttention);
  OP(layerNorm); OP(instanceNorm); OP(groupNorm); OP(rmsNorm); OP(batchNorm);
  OP(maxPool); OP(maxPoolIndices); OP(maxpoolGrad); OP(avgPool);
  OP(sum); OP(prod); OP(mean); OP(amin); OP(amax); OP(argmin); OP(argmax); OP(median); OP(all);
  OP(any); OP(logsumexp); OP(var); OP(std); OP(norm); OP(matrixNorm); OP(sumToSize); OP(equal);
  OP(cumsum); OP(softmax); OP(logSoftmax);
  OP(gridSample); OP(affineGrid); OP(resize);
  OP(split); OP(chunk); OP(hsplit); OP(vsplit); OP(dsplit);
  OP(reshape); OP(flatten); OP(ravel); OP(atleast1d); OP(permute); OP(transpose); OP(t);
  OP(broadcastTo); OP(slice); OP(narrow); OP(select); OP(pad);
#undef OP
  // clang-format on
  return ops;
}

nb::object build(const std::string &name, nb::handle where, const nb::args &positional,
                 const nb::kwargs &keywords) {
  static const auto *ops = new std::unordered_map(allOps());
  const Op &own = ops->at(name);
  Arguments arguments(positional, keywords);
  auto about = [&](const std::string &message) {
    const char *field = arguments.fields.current;
    std::string place = textOf(where);
    return (place.empty() ? "" : place + ": ") + name + ": " +
           (field ? field + std::string(": ") : "") + message;
  };
  try {
    Origin origin(textOf(where));
    return own(arguments);
  } catch (const Mistake &mistake) {
    throw Error(mistake.error);
  } catch (const Error &error) {
    throw Error{about(error.message), error.kind};
  } catch (const nb::builtin_exception &error) {
    throw nb::type_error(about(error.what()).c_str());
  }
}

} // namespace

void defineOps(nb::module_ &module) { module.def("build", build); }

} // namespace weft::python
