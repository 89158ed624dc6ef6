#include "compiler/graph/GraphState.h"

namespace weft {

static thread_local const std::string *innermost = nullptr;

Origin::Origin(std::string text)
    : text(std::move(text)), outer(std::exchange(innermost, &this->text)) {}

Origin::~Origin() { innermost = outer; }

const std::string *detail::currentOrigin() { return innermost; }

} // namespace weft
