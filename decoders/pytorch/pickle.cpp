#include "decoders/pytorch/pickle.h"

#include "decoders/error.h"

namespace weighbridge::pytorch {
namespace {

using Kind = Object::Kind;

constexpr std::uint64_t kObjectsPerTensor = 4;  // Of the limit on tensors; a real tensor takes about ten.

// The codes of protocols 2 to 5, under pickletools' names.
enum Code : std::uint8_t {
  Mark = 0x28,
  EmptyTuple = 0x29,
  Stop = 0x2E,
  Pop = 0x30,
  PopMark = 0x31,
  Dup = 0x32,
  BinBytes = 0x42,
  ShortBinBytes = 0x43,
  BinFloat = 0x47,
  BinInt = 0x4A,
  BinInt1 = 0x4B,
  BinInt2 = 0x4D,
  NoneValue = 0x4E,
  BinPersId = 0x51,
  Reduce = 0x52,
  BinString = 0x54,
  ShortBinString = 0x55,
  BinUnicode = 0x58,
  EmptyList = 0x5D,
  Append = 0x61,
  Build = 0x62,
  Global = 0x63,
  Dict = 0x64,
  Appends = 0x65,
  BinGet = 0x68,
  LongBinGet = 0x6A,
  List = 0x6C,
  BinPut = 0x71,
  LongBinPut = 0x72,
  SetItem = 0x73,
  Tuple = 0x74,
  SetItems = 0x75,
  EmptyDict = 0x7D,
  Proto = 0x80,
  NewObj = 0x81,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  NewTrue = 0x88,
  NewFalse = 0x89,
  Long1 = 0x8A,
  Long4 = 0x8B,
  ShortBinUnicode = 0x8C,
  BinUnicode8 = 0x8D,
  BinBytes8 = 0x8E,
  EmptySet = 0x8F,
  AddItems = 0x90,
  FrozenSet = 0x91,
  NewObjEx = 0x92,
  StackGlobal = 0x93,
  Memoize = 0x94,
  Frame = 0x95,
  ByteArray8 = 0x96
};

class Machine {
 public:
  Machine(Bytes bytes, const Limits& limits) : bytes_(bytes), limits_(limits) {}

  Pickle run() {
    for (auto code = number<Code>(); code != Stop; code = number<Code>()) {
      if (!push_scalar(code) && !fill_container(code) && !record_object(code) && !keep_books(code)) {
        refuse(fmt::format("the code 0x{:02X}, which is not one of protocols 2 to 5, the ones that are read",
                           static_cast<unsigned>(code)));
      }
      if (position_ > limits_.header_bytes ||
          std::max({pickle_.objects.size(), stack_.size(), marks_.size()}) > most_objects()) {
        fail(Failure::OverLimit, "the checkpoint's pickle is over the limit of {} bytes or of {} objects",
             limits_.header_bytes, most_objects());
      }
    }
    pickle_.root = pop();
    pickle_.size = position_;
    return std::move(pickle_);
  }

 private:
  // Each of these four returns whether the code was one of its own.
  bool push_scalar(Code code) {
    switch (code) {
      case NoneValue: push_shared(none_, Kind::None); break;
      case NewTrue: push_shared(true_, Kind::Bool, 1); break;
      case NewFalse: push_shared(false_, Kind::Bool); break;
      case EmptyTuple: push_shared(empty_tuple_, Kind::Sequence); break;
      case BinInt1: {
        const auto small = number<std::uint8_t>();
        push_shared(small_integers_[small], Kind::Integer, small);
        break;
      }
      case BinInt2: push(Kind::Integer).integer = number<std::uint16_t>(); break;
      case BinInt: push(Kind::Integer).integer = number<std::int32_t>(); break;
      case Long1: push_long(counted<std::uint8_t>()); break;
      case Long4: push_long(counted<std::uint32_t>()); break;
      case BinFloat: push(Kind::Float).integer = take(8).read<std::int64_t>(0, "a float", std::endian::big); break;
      case ShortBinString:
      case ShortBinUnicode: push(Kind::Text).text = counted<std::uint8_t>(); break;
      case BinString:
      case BinUnicode: push(Kind::Text).text = counted<std::uint32_t>(); break;
      case BinUnicode8: push(Kind::Text).text = counted<std::uint64_t>(); break;
      case ShortBinBytes: push(Kind::Opaque).text = counted<std::uint8_t>(); break;
      case BinBytes: push(Kind::Opaque).text = counted<std::uint32_t>(); break;
      case BinBytes8:
      case ByteArray8: push(Kind::Opaque).text = counted<std::uint64_t>(); break;
      default: return false;
    }
    return true;
  }

  bool fill_container(Code code) {
    switch (code) {
      case EmptyList:
      case EmptySet: push(Kind::Sequence); break;
      case EmptyDict: push(Kind::Dict); break;
      case Tuple1:
      case Tuple2:
      case Tuple3: collect(Kind::Sequence, &Object::items, code - Tuple1 + 1); break;
      case Tuple:
      case List:
      case FrozenSet: collect(Kind::Sequence, &Object::items, since_mark()); break;
      case Dict: collect(Kind::Dict, &Object::entries, since_mark()); break;
      case Append: extend(&Object::items, 1); break;
      case Appends:
      case AddItems: extend(&Object::items, since_mark()); break;
      case SetItem: extend(&Object::entries, 2); break;
      case SetItems: extend(&Object::entries, since_mark()); break;
      default: return false;
    }
    return true;
  }

  bool record_object(Code code) {
    switch (code) {
      case Global:
        push(Kind::Text).text = line();
        push(Kind::Text).text = line();
        [[fallthrough]];
      case StackGlobal: {
        const std::string_view name = pop()->text;
        combine(Kind::Global, pop(), nullptr).text = name;
        break;
      }
      case NewObjEx: pop(); [[fallthrough]];  // Its keyword arguments.
      case NewObj:
      case Reduce: {
        const Object* arguments = pop();
        combine(Kind::Call, pop(), arguments);
        break;
      }
      case Build: {
        const Object* state = pop();
        below(0)->state = state;
        break;
      }
      case BinPersId: combine(Kind::Persistent, nullptr, pop()); break;
      default: return false;
    }
    return true;
  }

  bool keep_books(Code code) {
    switch (code) {
      case Proto: take(1); break;
      case Frame: take(8); break;
      case Mark: marks_.push_back(stack_.size()); break;
      case Pop: pop(); break;
      case PopMark: stack_.resize(stack_.size() - since_mark()); break;
      case Dup: stack_.push_back(below(0)); break;
      case BinPut: remember(number<std::uint8_t>()); break;
      case LongBinPut: remember(number<std::uint32_t>()); break;
      case Memoize: remember(memo_.size()); break;
      case BinGet: recall(number<std::uint8_t>()); break;
      case LongBinGet: recall(number<std::uint32_t>()); break;
      default: return false;
    }
    return true;
  }

  [[noreturn]] void refuse(std::string_view found) const {
    fail(Failure::Damaged, "the checkpoint's pickle is damaged at byte {}: it has {}; save or download it again",
         position_, found);
  }
  std::uint64_t most_objects() const { return kObjectsPerTensor * std::max(limits_.tensors, Limits{}.tensors); }

  Bytes take(std::uint64_t size) {
    const Bytes taken = bytes_.slice(position_, size, "the checkpoint's pickle");
    position_ += size;
    return taken;
  }
  template <class T>
  T number() {
    return take(sizeof(T)).read<T>(0, "a number");
  }
  template <class Length>
  std::string_view counted() {
    return take(number<Length>()).text();
  }
  std::string_view line() {
    const std::string_view text = take(std::min(bytes_.text().find('\n', position_), bytes_.size()) - position_).text();
    take(1);
    return text;
  }

  std::pmr::polymorphic_allocator<> allocator() const { return pickle_.arena.get(); }
  Object& push(Kind kind) {
    auto* object = new (allocator().allocate_object<Object>())
        Object{.kind = kind, .index = static_cast<std::uint32_t>(pickle_.objects.size())};
    pickle_.objects.push_back(object);
    return *stack_.emplace_back(object);
  }
  // What cannot change is made once, as in Python.
  void push_shared(Object*& made, Kind kind, std::int64_t integer = 0) {
    if (made != nullptr) return stack_.push_back(made);
    made = &push(kind);
    made->integer = integer;
  }
  Object& combine(Kind kind, const Object* callee, const Object* arguments) {
    Object& object = push(kind);
    object.callee = callee;
    object.arguments = arguments;
    return object;
  }
  void push_long(std::string_view digits) {
    Object& object = push(digits.size() > sizeof(std::int64_t) ? Kind::Opaque : Kind::Integer);
    if (object.kind == Kind::Opaque || digits.empty()) return;
    object.integer = static_cast<signed char>(digits.back()) < 0 ? -1 : 0;
    std::memcpy(&object.integer, digits.data(), digits.size());
  }

  void need(std::size_t values) const {
    if (values > stack_.size() - (marks_.empty() ? 0 : marks_.back())) refuse("too few values on its stack");
  }
  Object* below(std::size_t values) const {
    need(values + 1);
    return stack_[stack_.size() - values - 1];
  }
  Object* pop() {
    Object* top = below(0);
    stack_.pop_back();
    return top;
  }
  std::size_t since_mark() {
    if (marks_.empty()) refuse("no mark where one is needed");
    const std::size_t values = stack_.size() - marks_.back();
    marks_.pop_back();
    return values;
  }

  using Contents = Object::List Object::*;
  void move_into(Object& target, Contents contents, std::size_t values) {
    if (contents == &Object::entries && values % 2 != 0) refuse("a key without a value");
    Object::List& list = target.*contents;
    const Object** room = list.data();  // It has room up to the next power of two.
    if (list.empty() || list.size() + values > std::bit_ceil(list.size())) {
      room = allocator().allocate_object<const Object*>(std::bit_ceil(list.size() + values));
      std::ranges::copy(list, room);
    }
    list = {room, std::copy(stack_.end() - values, stack_.end(), room + list.size())};
    stack_.resize(stack_.size() - values);
  }
  void extend(Contents contents, std::size_t values) { move_into(*below(values), contents, values); }
  void collect(Kind kind, Contents contents, std::size_t values) {
    need(values);
    push(kind);
    Object* container = pop();
    move_into(*container, contents, values);
    stack_.push_back(container);
  }

  void remember(std::uint64_t slot) {
    if (slot > std::min(position_, most_objects())) refuse(fmt::format("the memo index {}, which is too large", slot));
    if (slot >= memo_.size()) memo_.resize(slot + 1);
    memo_[slot] = below(0);
  }
  void recall(std::uint64_t slot) {
    if (slot >= memo_.size() || memo_[slot] == nullptr)
      refuse(fmt::format("the memo index {}, which is not set", slot));
    stack_.push_back(memo_[slot]);
  }

  Bytes bytes_;
  const Limits& limits_;
  std::uint64_t position_ = 0;
  Pickle pickle_;
  std::vector<Object*> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Object*> memo_;
  std::array<Object*, 256> small_integers_{};
  Object* none_ = nullptr;
  Object* true_ = nullptr;
  Object* false_ = nullptr;
  Object* empty_tuple_ = nullptr;
};

}  // namespace

std::string_view Object::torch_name() const {
  const bool in_torch = kind == Kind::Global && (callee->text == "torch" || callee->text.starts_with("torch."));
  return in_torch ? text : std::string_view();
}

const Object* Object::find(std::string_view key) const {
  for (std::size_t at = 0; at < entries.size(); at += 2) {
    if (entries[at]->kind == Kind::Text && entries[at]->text == key) return entries[at + 1];
  }
  return nullptr;
}

Pickle read_pickle(Bytes bytes, const Limits& limits) { return Machine(bytes, limits).run(); }

}  // namespace weighbridge::pytorch
