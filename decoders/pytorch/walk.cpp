#include "decoders/pytorch/walk.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/pytorch/rebuild.h"
#include "decoders/reading/budget.h"

namespace weighbridge::pytorch {
namespace {

using Kind = Object::Kind;

// An object may be reached by several paths, as tied layers are, but not by exponentially many.
constexpr std::uint64_t kVisitsPerByte = 2;
constexpr std::uint64_t kSpareVisits = 1 << 15;
constexpr std::uint64_t kLevelsPerModule = 4;

// A module's state dict leaves these out of its names.
constexpr std::string_view kModuleFields[] = {"_parameters", "_buffers", "_modules"};
// Calls that stand for their first argument.
constexpr std::string_view kWrappers[] = {"Parameter", "restore_type_tag", "build_tensorlist"};

class Walker {
 public:
  Walker(const Pickle& pickle, const Storages& storages, const Limits& limits, Model& model)
      : limits_(limits),
        model_(model),
        rebuilder_(storages),
        marks_(pickle.objects.size()),
        visits_left_(kSpareVisits + kVisitsPerByte * pickle.size),
        name_bytes_left_(std::min(limits.header_bytes, 256 * (kSpareVisits + pickle.size))) {}

  void visit_under(std::string_view key, const Object& object) { visit_at({key, 0, true}, object); }

  void visit(const Object& object) {
    if (visits_left_-- == 0 || depth_ > kLevelsPerModule * limits_.nesting) {
      fail(Failure::OverLimit, "the checkpoint's objects are nested or shared beyond the limit, near '{}'",
           name().substr(0, 200));
    }
    Mark& mark = marks_[object.index];
    if (mark.closed) return;
    if (mark.as_tensor || Rebuilder::is_tensor(object)) return add_tensor(object, mark);
    const std::size_t before = model_.tensors.size();
    mark.closed = true;
    ++depth_;
    visit_contents(object);
    --depth_;
    mark.closed = model_.tensors.size() == before;
  }

  std::size_t numpy_arrays() const { return numpy_arrays_; }

 private:
  struct Step {
    std::string_view key;
    std::int64_t position;
    bool is_key;
  };
  struct Mark {
    bool closed = false;  // Being walked, or known to hold no tensor.
    std::optional<std::size_t> as_tensor;
  };

  void visit_at(Step step, const Object& object) {
    path_.push_back(step);
    visit(object);
    path_.pop_back();
  }

  void visit_entry(const Object& key, std::size_t position, const Object& value) {
    if (key.kind != Kind::Text) {
      visit_at({{}, key.kind == Kind::Integer ? key.integer : static_cast<std::int64_t>(position), false}, value);
    } else if (std::ranges::count(kModuleFields, key.text) > 0 && !Rebuilder::is_tensor(value)) {
      visit(value);
    } else {
      visit_under(key.text, value);
    }
  }

  void visit_contents(const Object& object) {
    if (object.kind == Kind::Call) visit_arguments(object);
    for (std::size_t at = 0; at < object.items.size(); ++at) {
      visit_at({{}, static_cast<std::int64_t>(at), false}, *object.items[at]);
    }
    for (std::size_t at = 0; at < object.entries.size(); at += 2) {
      visit_entry(*object.entries[at], at / 2, *object.entries[at + 1]);
    }
    if (object.state != nullptr) visit(*object.state);
  }

  void visit_arguments(const Object& call) {
    const auto& arguments = call.arguments->items;
    const Object& callee = *call.callee;
    if (callee.kind == Kind::Global && callee.text == "_reconstruct" && callee.callee->text.starts_with("numpy")) {
      ++numpy_arrays_;
    }
    if (arguments.empty()) return;
    if (std::ranges::count(kWrappers, callee.torch_name()) > 0) return visit(*arguments.front());
    if (callee.torch_name() == "_rebuild_from_type_v2") return visit(*arguments.back());  // The subclass's fields.
    if (callee.text != "OrderedDict") return visit(*call.arguments);
    std::size_t position = 0;
    for (const Object* pair : arguments.front()->items) {  // As Python 2 saved it.
      if (pair->items.size() == 2) {
        visit_entry(*pair->items[0], position++, *pair->items[1]);
      } else {
        visit(*pair);
      }
    }
  }

  std::string name() {
    std::string text;
    for (const Step& step : path_) {
      if (&step != path_.data()) text += '.';
      if (step.key.size() + 1 > name_bytes_left_) {
        fail(Failure::OverLimit, "the names of the checkpoint's tensors are far longer than the file can account for");
      }
      name_bytes_left_ -= step.key.size() + 1;
      text += step.is_key ? step.key : std::string_view(std::to_string(step.position));
    }
    return path_.empty() ? "#0" : text;
  }

  void add_tensor(const Object& object, Mark& mark) {
    check_tensor_count(model_.tensors.size() + 1, limits_);
    std::string path = name();
    Tensor tensor = mark.as_tensor ? model_.tensors[*mark.as_tensor] : rebuilder_.tensor(object, path);
    tensor.name = std::move(path);
    mark.as_tensor = model_.tensors.size();
    model_.tensors.push_back(std::move(tensor));
  }

  const Limits& limits_;
  Model& model_;
  Rebuilder rebuilder_;
  std::vector<Mark> marks_;
  std::vector<Step> path_;
  std::uint64_t depth_ = 0;
  std::uint64_t visits_left_;
  std::uint64_t name_bytes_left_;
  std::size_t numpy_arrays_ = 0;
};

}  // namespace

void collect_tensors(const Pickle& pickle, const Storages& storages, std::string_view prefix, const Limits& limits,
                     Model& model) {
  Walker walker(pickle, storages, limits, model);
  if (prefix.empty()) {
    walker.visit(*pickle.root);
  } else {
    walker.visit_under(prefix, *pickle.root);
  }
  if (walker.numpy_arrays() == 0) return;
  // Beside tensors they are scores or a generator's state. Alone, they are the weights.
  std::vector<std::string>& remarks = model.tensors.empty() ? model.missing : model.warnings;
  remarks.push_back(
      fmt::format("the checkpoint's NumPy arrays ({}) are not read; save weights as tensors or with numpy.savez",
                  walker.numpy_arrays()));
}

}  // namespace weighbridge::pytorch
