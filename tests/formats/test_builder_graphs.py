"""One residual graph, built in the ways that published programs build theirs."""

import pytest

from dl4py import ConfigError, read_config
from dl4py.config import resolve
from dl4py.formats.yaml_text import parse_yaml
from tests.formats.builder_source import START, dense, kotlin, read, widths

RESIDUAL = """
inputs: [in]
setInputType: {type: convolutional, height: 4, width: 4, channels: 2}
convolutionMode: Same
layers:
  - {type: Convolution, name: conv0, nOut: 2, kernelSize: 3}
  - {type: ElementWise, name: sum0, inputs: [conv0, in], op: Add}
  - {type: Convolution, name: conv1, nOut: 2, kernelSize: 3}
  - {type: ElementWise, name: sum1, inputs: [conv1, sum0], op: Add}
  - {type: Output, name: out, nOut: 3}
"""
PARTS = {
    "GRAPH": f'{START}.convolutionMode(ConvolutionMode.Same).graphBuilder().addInputs("in")',
    "CONV": "new ConvolutionLayer.Builder(3, 3).nOut(2).build()",
    "SUM": "new ElementWiseVertex(ElementWiseVertex.Op.Add)",
    "FINISH": 'addLayer("out", new OutputLayer.Builder().nOut(3).build(), "sum1")'
    '.setOutputs("out").setInputTypes(InputType.convolutional(4, 4, 2)).build()',
}
JAVA = {
    "a helper that returns the last name": """
        class Net {
          static String block(GraphBuilder g, int n, String x) {
            g.addLayer("conv" + n, CONV, x)
                .addVertex(String.format("sum%d", n), SUM, "conv" + n, x);
            return "sum" + n;
          }
          Object make() {
            GraphBuilder g = GRAPH;
            String x = "in";
            for (int n = 0; n < 2; n++) x = block(g, n, x);
            return g.FINISH;
          }
        }""",
    "a builder in a field, and varargs": """
        class Net {
          private GraphBuilder g;
          private int count;
          String add(String name, GraphVertex v, String... from) {
            g.addVertex(name + count++, v, from);
            return name + (count - 1);
          }
          Layer conv() { return CONV; }
          String block(String x) {
            g.addLayer("conv" + count, conv(), x);
            return add("sum", SUM, "conv" + count, x);
          }
          Object make() { g = GRAPH; count = 0; block(block("in")); return g.FINISH; }
        }""",
    "two files, one after the other": """
        package a;
        import b.Blocks;
        class Net {
          Object make() { return Blocks.add(Blocks.add(GRAPH, 0, "in"), 1, "sum0").FINISH; }
        }
        package b;
        import org.deeplearning4j.nn.conf.layers.*;
        class Blocks {
          static GraphBuilder add(GraphBuilder g, int n, String x) {
            return g.appendLayer("conv" + n, CONV).addVertex("sum" + n, SUM, "conv" + n, x);
          }
        }""",
}
KOTLIN = {
    "an extension function": """
        fun ComputationGraphConfiguration.GraphBuilder.block(n: Int, x: String): GraphBuilder {
            this.addLayer("conv$n", CONV, x)
            addVertex("sum${n}", SUM, "conv$n", x)
            return this
        }
        fun make() = GRAPH.block(0, "in").block(n = 1, x = "sum0").FINISH
        """,
    "an extension function inside apply": """
        fun GraphBuilder.block(n: Int, x: String = "in") =
            addLayer("conv$n", CONV, x).addVertex("sum$n", SUM, "conv$n", x)
        val conf = GRAPH.apply { block(0); block(1, "sum0") }.FINISH
        """,
    "repeat": """
        val g = GRAPH
        var x = "in"
        repeat(2) {
            g.addLayer("conv$it", CONV, x).addVertex("sum$it", SUM, *arrayOf("conv$it", x))
            x = "sum$it"
        }
        val conf = g.FINISH
        """,
    "forEach": """
        val g = GRAPH
        var x = "in"
        (-1..1).forEach { n ->
            if (n < 0) return@forEach
            g.addLayer("conv$n", CONV, x).addVertex("sum$n", SUM, "conv$n", x)
            x = "sum$n"
        }
        val conf = g.FINISH
        """,
    "fold": """
        val g = GRAPH
        (0 until 2).fold("in") { x, n ->
            g.addLayer("conv$n", CONV, x).addVertex("sum$n", SUM, "conv$n", x)
            "sum$n"
        }
        val conf = g.FINISH
        """,
}
SCALA = {
    "a local function": """
        object Net {
          val g = GRAPH
          def block(n: Int, x: String): String = {
            g.addLayer(s"conv$n", CONV, x).addVertex(s"sum${n}", SUM, Seq(s"conv$n", x): _*)
            s"sum$n"
          }
          block(1, block(0, "in"))
          val conf = g.FINISH
        }""",
    "foreach": """
        object Net {
          val g = GRAPH
          var x = "in"
          (0 to 1).foreach { n =>
            g.addLayer(s"conv$n", CONV, x).addVertex(s"sum$n", SUM, s"conv$n", x)
            x = s"sum$n"
          }
          val conf = g.FINISH
        }""",
    "foldLeft": """
        object Net {
          val g = GRAPH
          (0 until 2).foldLeft("in") { (x, n) =>
            g.addLayer(s"conv$n", CONV, x).addVertex(s"sum$n", SUM, s"conv$n", x)
            s"sum$n"
          }
          val conf = g.FINISH
        }""",
}


def filled(source):
    for name, code in PARTS.items():
        source = source.replace(name, code)
    return source


SOURCES = {
    **{f"Java: {name}": filled(source) for name, source in JAVA.items()},
    **{f"Kotlin: {name}": kotlin(filled(source)) for name, source in KOTLIN.items()},
    **{f"Scala: {name}": filled(source) for name, source in SCALA.items()},
}


@pytest.mark.parametrize("name", SOURCES)
def test_each_spelling_gives_the_graph(name):
    assert read(SOURCES[name]) == resolve(parse_yaml(RESIDUAL, "graph"))


def test_a_helper_in_another_file_is_asked_for():
    first_file = SOURCES["Java: two files, one after the other"].partition("package b")[0]
    with pytest.raises(ConfigError, match=r"line 5: add\(\) may change.*append that file"):
        read(first_file)


def test_transfer_learning_is_pointed_to_what_replaces_it(tmp_path, caplog):
    changing = 'var net = new TransferLearning.GraphBuilder(old).setFeatureExtractor("in").build();'
    (path := tmp_path / "Model.java").write_text(changing)
    with pytest.raises(ConfigError, match=r"no NeuralNetConfiguration\.Builder; for TransferL"):
        read_config(path)
    path.write_text(f"var conf = {START}.list({dense(3, '.nIn(4)')}).build();\n{changing}")
    read_config(path)
    assert "(use model.transfer)" in caplog.text


def test_an_extension_that_is_not_followed_is_not_passed_over():
    extension = "fun GraphBuilder.deepen(n: Int) { if (n > 0) deepen(n - 1) }"
    source = f"{extension}\nval conf = GRAPH.apply {{ deepen(2) }}.FINISH"
    with pytest.raises(ConfigError, match=r"deepen\(\) is not a method"):
        read(kotlin(filled(source)))


def test_an_extension_leaves_the_builders_method_of_that_name_alone():
    source = f"""
        fun DenseLayer.Builder.nOut(size: String) = nOut(if (size == "wide") 8 else 2)
        val conf = {START}.list().layer(DenseLayer.Builder().nIn(4).nOut("wide").build())
            .layer(DenseLayer.Builder().nOut(5).build()).build()
        """
    assert widths(kotlin(source)) == [8, 5]


def test_a_bare_batch_normalization_trains_in_0_9_and_says_so(caplog):
    layers = f"{dense(3, '.nIn(4)')}, new BatchNormalization()"
    config = read(f"{START}.learningRate(0.2).list({layers}).build();")
    assert config.layers[1].updater.learning_rate == 0.2
    assert "gives `new BatchNormalization()` a rate of 0" in caplog.text
