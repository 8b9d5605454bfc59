"""Following Java, Scala and Kotlin. Expected values are what the languages define."""

import numpy as np
import pytest

from dl4py.config import resolve
from dl4py.errors import ConfigError, MissingValues
from tests.formats.builder_source import (
    JAVA,
    KOTLIN,
    SCALA,
    START,
    builder,
    dense,
    kotlin,
    network,
    read,
    widths,
)


@pytest.mark.parametrize(
    ("before", "expression", "expected"),
    [
        ("", "2 + 3 * 4", 14),
        ("", "7 / 2", 3),
        ("", "-7 / 2 + 10", 7),
        ("", "-7 % 3 + 10", 9),
        ("", "(int) (7 / 2.0 * 2)", 7),
        ("", "(int) 3.9", 3),
        ("", "1 << 4", 16),
        ("", "0x10 + 1_0", 26),
        ("", "65536 * 65536 + 5", 5),
        ("", "(int) (65536L * 65536 / 1073741824)", 4),
        ("", "(int) Math.pow(2, 5)", 32),
        ("", "(int) Math.round(2.5)", 3),
        ("", "Math.max(2, 9) / 2", 4),
        ("", 'Integer.parseInt("12")', 12),
        ("double half = 7;", "(int) (half / 2 * 2)", 7),
        ("int n = 5; n *= 1.5;", "n", 7),
        ("int n = 5; int m = n++;", "10 * m + n", 56),
        ("int a = 2, b = a + 1; a = 9;", "b", 3),
        ("int[] s = {4, 5, 6}; s[1] += 2;", "s[1] + s.length", 10),
        ("int[] s = new int[2]; int[] alias = s; alias[0] = 8;", "s[0]", 8),
        ("List<Integer> s = Arrays.asList(4, 5);", "s.get(1)", 5),
        ("int n = 0; for (int k : new int[] {1, 2, 3}) n += k;", "n", 6),
        ("int n = 1; while (n < 20) n *= 2;", "n", 32),
        ("int n = 0; for (int i = 0; i < 4; i++) { if (i == 1) continue; n += i; }", "n", 5),
        ("int n = 0; for (;;) { if (++n > 3) break; }", "n", 4),
        ("int n = 2; { int m = 7; } boolean big = false;", "big ? 9 : n", 2),
        ("Integer n = null;", "n != null ? n : 6", 6),
        ("int n = 2; try { n = 6; } catch (Exception e) { e.printStackTrace(); }", "n", 6),
        ("int n = 2; for (int i = 0; i < 1000000000; i++) model.fit(data);", "n", 2),
        ("int[] s = {4}; System.out.println(Arrays.toString(s));", "s[0]", 4),
    ],
)
def test_java_values(before, expression, expected):
    assert widths(f"{before}\nconf = {network(expression)};") == [expected]


@pytest.mark.parametrize("spell", [str, kotlin], ids=["scala", "kotlin"])
@pytest.mark.parametrize(
    ("before", "expression", "expected"),
    [
        ("", "2 + 3 * 4 - 6 / 4", 13),
        ("", "20 - 4 - 3", 13),
        ("", "24 / 4 * 2 % 7", 5),
        ("val a = 3", "-a + 10", 7),
        ("val a = 3", "-a * 2 + 10", 4),
        ("val a = 3", "20 - -a - 1", 22),
        ("val a = 3.5", "10 + -a.toInt()", 7),
        ("var n = 2\nn += 1 + 2 * 2", "n", 7),
        ("val x: Double = 7.0", "(x / 2 * 2).toInt()", 7),
        ("var n = 0\nval on = false\nif (!on && 1 + 1 < 3) n = 4 else n = 5", "n", 4),
        ("val on = true", "if (!on || on) 4 else 5", 4),
        ("val on = true", "if (on) 4 else 5 + 1", 4),
    ],
)
def test_scala_and_kotlin_values(spell, before, expression, expected):
    assert widths(spell(f"{before}\nval conf = {network(expression)}")) == [expected]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("round(2.5).toInt()", 2),
        ("kotlin.math.round(4.5).toInt()", 4),
        ("(round(6.8) / 2 * 2).toInt()", 7),
        ("Math.round(2.5).toInt()", 3),
    ],
)
def test_kotlin_rounds_ties_to_even_and_to_a_double(expression, expected):
    assert widths(kotlin(f"fun main() {{ val conf = {network(expression)} }}")) == [expected]


def test_a_scala_break_that_may_happen_is_refused():
    start = f"val b = {START}.list().layer({dense(3, '.nIn(4)')})"
    loop = f"breakable {{ for (i <- 1 to 2) {{ if (done()) break() }}; b.layer({dense(5)}) }}"
    with pytest.raises(ConfigError, match="line 2"):
        read(f"{start}\n{loop}\nval conf = b.build()")


def test_a_float_literal_keeps_its_rounding():
    config = read(f"float f = 0.1f; conf = {network(settings='.l2(f).l1(0.1).biasInit(f * 3)')};")
    layer = config.layers[0]
    assert (layer.l2, layer.l1) == (float(np.float32(0.1)), 0.1)
    assert layer.bias_init == float(np.float32(0.1) * np.float32(3))


@pytest.mark.parametrize("source", [JAVA, SCALA, KOTLIN], ids=["java", "scala", "kotlin"])
def test_a_whole_class(source):
    layers = [
        {"type": "Dense", "nIn": 4, "nOut": 8},
        {"type": "Dense", "nOut": 6},
        {"type": "Output", "nOut": 2, "activation": "TANH", "lossFunction": "MSE"},
    ]
    updater = {"type": "Adam", "learningRate": 0.01}
    assert read(source) == resolve({"seed": 7, "updater": updater, "layers": layers})


@pytest.mark.parametrize(
    ("spell", "loop", "expected"),
    [
        (str, "for (i <- 1 to 5 by 2) ADD", [1, 3, 5]),
        (str, "for (i <- 1 to 4 if i != 2) ADD", [1, 3, 4]),
        (str, "for (i <- 1 until 2 + 1) ADD", [1, 2]),
        (str, "Seq(5, 6).foreach { i => ADD }", [5, 6]),
        (str, "(1 until 3).foreach(i => ADD)", [1, 2]),
        (str, "breakable { for (i <- 1 to 5) { if (i == 3) break(); ADD } }", [1, 2]),
        (str, "loop.breakable { for (i <- 1 to 5) { if (i == 3) loop.break; ADD } }", [1, 2]),
        (str, "for (i <- 1 to 4) { breakable { if (i == 3) break; ADD } }", [1, 2, 4]),
        (
            str,
            "breakable { for (j <- 1 to 2) for (i <- 1 to 3) { if (i == 2) break(); ADD } }",
            [1],
        ),
        (kotlin, "for (i in 6 downTo 2 step 2) { ADD }", [6, 4, 2]),
        (kotlin, "listOf(5, 6).forEach { i -> ADD }", [5, 6]),
        (kotlin, "repeat(2) {\nval i = it + 1\nADD\n}", [1, 2]),
    ],
)
def test_counted_loops(spell, loop, expected):
    start = f"val b = {START}.list().setInputType(InputType.feedForward(4));"
    body = loop.replace("ADD", f"b.layer({dense('i')})")
    assert widths(spell(f"{start}\n{body}\nval conf = b.build()")) == expected


@pytest.mark.parametrize(
    "schedule",
    [
        "Map<Integer, Double> m = new HashMap<>(); m.put(0, 0.5); m.put(10, 0.25);",
        "Map<Integer, Double> m = new HashMap<>() {{ put(0, 0.5); put(10, 0.25); }};",
        "var m = Map.of(0, 0.5, 10, 0.25);",
        "val m = Map(0 -> 0.5, 10 -> 0.25).asJava\n",
    ],
)
def test_a_schedule_in_a_map(schedule):
    updater = ".updater(new Sgd(new MapSchedule(ScheduleType.EPOCH, m)))"
    rate = read(f"{schedule} conf = {network(settings=updater)};").layers[0].updater.learning_rate
    assert (rate.schedule_type, rate.values) == ("EPOCH", {0: 0.5, 10: 0.25})


ADD = f"b.layer(1, {dense(5)})"


@pytest.mark.parametrize(
    "statement",
    [
        f"if (deep) {ADD};",
        f"if (deep) b = {ADD};",
        f"while (more()) {ADD};",
        f"do {{ {ADD}; }} while (more());",
        f"switch (kind) {{ case 1: {ADD}; break; }}",
        f"for (int i = 0; i < 2; i++) {{ if (done) break; {ADD}; }}",
        f"for (int i = 0; i < 1000000000; i++) {ADD};",
        f"try {{ load(); }} catch (Exception e) {{ {ADD}; }}",
        f"Runnable later = () -> {ADD};",
        f"(deep ? b : other).layer(1, {dense(5)});",
        "addLayers(b);",
        "Helper.addLayers(Arrays.asList(b));",
        "new Helper(b);",
        "other.builder = b;",
        "layers.forEach(b::layer);",
        "b.layer(1, hidden(5));",
        "b.layer(1, new MyLayer(5));",
        "b.layer(1, new DenseLayer.Builder().nOut(5));",
        "b.layer(1, new DenseLayer.Builder().nOut(5).sparkle(2).build());",
        "b.override(1, new ClassifierOverride());",
        f"b.layer(2, {dense(5)});",
        f"b.layer(1 {dense(5)});",
        f"b.layer(1, {dense(5)};",
    ],
)
def test_code_that_is_not_followed_is_an_error_with_its_line(statement):
    with pytest.raises(ConfigError, match=r"line 2\b"):
        read(f"{builder()}\n{statement}\nconf = b.build();")


def test_a_built_network_that_is_changed_afterwards_is_an_error():
    with pytest.raises(ConfigError, match="line 2: setL2"):
        read(f"conf = {network()};\nconf.getConf(0).getLayer().setL2(0.1);")


def test_settings_changed_after_list_are_an_error():
    with pytest.raises(ConfigError, match=r"line 2: l2\(\) after list"):
        read(f"s = {START}; b = s.list();\ns.l2(0.1);\nb.layer(0, {dense(3)}).build();")


@pytest.mark.parametrize(
    "source",
    [
        "int n = 3; if (wide) n = 9; conf = NET;",
        "int n = 3; while (more()) { conf = NET; n++; }",
        "int n = 3, a = 0, b = 0; while (go) { if (b > 0) n = 9; if (a > 0) b = 1; a = 1; } NET;",
        "int[] s = {3}; shuffle(s); int n = s[0]; conf = NET;",
        "int[] s = {3}; while (more()) { int n = s[0]; conf = NET; grow(s); }",
        "int n = 3; switch (kind) { case 1: n = 9; } conf = NET;",
        "class A { int n = 3; void make() { conf = NET; } void setN(int n) { this.n = n; } }",
        "class A { static int n = 3; void make() { conf = NET; } void main() { A.n = 9; } }",
        "class A { int n; void make() { n = 3; up(); conf = NET; } void up() { if (big) n++; } }",
        "class A { int n = 3; void main() { other.up(); conf = NET; } void up() { n++; } }",
        "class A { static int n = 3; void main() { new B(); conf = NET; } }"
        " class B extends C { B() { A.n = 9; } }",
        "class A { int n = 3; void make(int n) { conf = NET; } }",
        "var n = 3\ndef make() = NET\nn = 9",
        "val s = Array(3)\ndef grow() = { s(0) = 9 }\nif (big) grow()\n"
        "val n = s(0)\nval conf = NET",
        "val n = 3\nsize match { case Some(n) => NET }",
        "val n = 3\nsizes.map(n => NET)",
        "val n = 3\ndef f() = { val (n, m) = sizes()\nNET }",
    ],
)
def test_a_value_that_may_have_changed_is_asked_for(source):
    source = source.replace("NET", network("n"))
    with pytest.raises(MissingValues) as raised:
        read(source)
    (name,) = raised.value.names
    assert widths(source, values={name: 5}) == [5]


def test_a_network_wholly_inside_a_condition_is_read():
    assert widths(f"if (!saved.exists()) {{ {builder()} {ADD}; conf = b.build(); }}") == [3, 5]


def test_a_condition_is_settled_by_a_value():
    source = f"{builder()}\nif (deep) {ADD};\nconf = b.build();"
    with pytest.raises(ConfigError, match="--value deep="):
        read(source)
    assert widths(source, values={"deep": "true"}) == [3, 5]
    assert widths(source, values={"deep": False}) == [3]


def test_a_loop_asks_for_its_bound_and_for_what_its_body_needs():
    loop = f"for (int i = 1; i <= depth; i++) b.layer(i, {dense('width * i')});"
    source = f"{builder()}\n{loop}\nconf = b.build();"
    with pytest.raises(MissingValues) as raised:
        read(source)
    assert raised.value.names == ["depth", "width"]
    assert widths(source, values={"depth": 2, "width": 5}) == [3, 5, 10]
