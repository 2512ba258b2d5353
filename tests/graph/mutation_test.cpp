#include <random>

#include <gtest/gtest.h>

#include "analysis/graph/fuse.h"
#include "analysis/graph/wiring.h"
#include "decoders/nvneural/nvneural.h"
#include "tests/support/decoding.h"

namespace weighbridge::testing {
namespace {

const Files& network() {
  static const Files files = {{"net", R"(<NetworkModel name="net">
<Template name="t"><Layer name="i" type="input"/><Layer name="o" type="output" input="b"/>
<Layer name="a" type="a" input="i"><Parameters n="2x3"/><Activation type="relu"/></Layer>
<Layer name="b" type="b" input="a,i"/></Template>
<Layer name="x" type="input"/><Layer name="y" type="output" input="v:o"/>
<Layer name="u" type="template" template="t" input="x"><Set layer="a" parameter="n" value="1"/></Layer>
<Layer name="v" type="template" template="t" input="u"/></NetworkModel>)"}};
  return files;
}

TEST(NvNeural, MutationsAreReadOrRefused) {
  EXPECT_EQ(decode(nvneural_format(), network()).graphs.at(0).nodes.size(), 6U);
  EXPECT_GT(count_refused_mutations(nvneural_format(), network(), 2000), network()[0].second.size());
}

// Whatever a rule says, each layer is afterwards a node or a member of one, and no cycle has appeared.
TEST(Fusing, MutatedRulesLoseNoLayer) {
  const Model model = decode(nvneural_format(), network());
  const std::string original = R"(fp32|f = b{(a[n >= 1 || act.type == "relu"]{b | ?} | b!):1~2, ?:0~})";
  const std::string alphabet = "ab?!|,:~(){}[]01 \n;\"";
  std::mt19937 random(3);
  std::uint64_t fusions = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string rule = original;
    rule.replace(random() % rule.size(), random() % 3, random() % 2, alphabet[random() % alphabet.size()]);
    std::vector<Graph> graphs = model.graphs;
    for (const RuleResult& result : fuse_graphs(graphs, split_rules(rule), {}, Job())) {
      fusions += result.fusions;
      ASSERT_LE(result.rule.error ? result.rule.error->offset : 0, result.source.text.size()) << rule;
    }
    std::size_t layers = 0;
    for (const Node& node : graphs[0].nodes) {
      const Value::List* members = member(node.details, "members").list();
      layers += members ? members->size() : 1;
    }
    ASSERT_EQ(layers, 6U) << rule;
    ASSERT_NO_THROW(refuse_cycles(graphs)) << rule;
  }
  EXPECT_GT(fusions, 200U);
}

}  // namespace
}  // namespace weighbridge::testing
