#include "analysis/graph/pattern.h"

namespace weighbridge {
namespace {

using Kind = Syntax::Kind;
using Op = Instruction::Op;
using Program = std::vector<Instruction>;

class Compiler {
 public:
  std::vector<LayerPattern> take() { return std::move(layers_); }

  std::size_t layer(const Syntax& syntax, bool absorbs) {
    const std::size_t index = layers_.size();
    layers_.push_back({syntax.literal, absorbs});
    Program program;
    for (const Syntax& child : syntax.children) {
      if (child.kind == Kind::Inputs) {
        emit(child, absorbs, program);
      } else {
        layers_[index].condition = &child;
      }
    }
    layers_[index].inputs = std::move(program);
    return index;
  }

 private:
  static std::size_t add(Program& program, Instruction instruction) {
    program.push_back(instruction);
    return program.size() - 1;
  }

  void emit(const Syntax& syntax, bool absorbs, Program& program) {
    absorbs = absorbs && !syntax.stays_outside;
    switch (syntax.kind) {
      case Kind::Any: add(program, {Op::Any}); break;
      case Kind::Layer: add(program, {Op::Layer, layer(syntax, absorbs)}); break;
      case Kind::Selection: emit_selection(syntax, absorbs, program); break;
      case Kind::Range: emit_range(syntax, absorbs, program); break;
      default:
        for (const Syntax& item : syntax.children) emit(item, absorbs, program);
    }
  }

  void emit_selection(const Syntax& syntax, bool absorbs, Program& program) {
    std::vector<std::size_t> exits;
    for (std::size_t i = 0; i + 1 < syntax.children.size(); ++i) {
      const std::size_t fork = add(program, {Op::Fork});
      emit(syntax.children[i], absorbs, program);
      exits.push_back(add(program, {Op::Jump}));
      program[fork].target = program.size();
    }
    emit(syntax.children.back(), absorbs, program);
    for (const std::size_t exit : exits) program[exit].target = program.size();
  }

  void emit_range(const Syntax& syntax, bool absorbs, Program& program) {
    add(program, {Op::Enter});
    const std::size_t loop = add(program, {Op::Loop, 0, syntax.from, syntax.to});
    emit(syntax.children[0], absorbs, program);
    add(program, {Op::Jump, loop});
    program[loop].target = program.size();
  }

  std::vector<LayerPattern> layers_;
};

}  // namespace

std::vector<LayerPattern> compile_pattern(const Syntax& rule) {
  Compiler compiler;
  compiler.layer(rule.children[0], true);
  return compiler.take();
}

}  // namespace weighbridge
