"""Stacks of recurrent layers, with a label for each step or for each sequence."""

from tests.reference.batches import Data, T, tokens
from tests.reference.cases.builder import input_type, layer, output
from tests.reference.cases.sequences import both_ways, last, truncated
from tests.reference.random_networks.spatial import SpatialDice


class RecurrentDice(SpatialDice):
    def case(self, name):
        padding, size = self.padding_of_steps(), self.randint(2, 4)
        layers, features = [], Data((size, T), mask=padding)
        if not self.old and self.random() < 0.2:
            layers.append(layer("EmbeddingSequenceLayer", sizes=(size, self.randint(2, 3))))
            features = Data((1, T), tokens(size), padding)
        for _ in range(self.randint(0, 2)):
            dense = layer("DenseLayer", f".nOut({self.randint(2, 3)}){self.own_settings()}")
            layers.append(dense if self.random() < 0.2 else self.recurrent(padding))
        layers.append(self.recurrent(padding))

        width, tail = self.randint(2, 4), input_type(f"recurrent({size})")
        calls, kind, _ = self.scoring(width)
        if self.random() < 0.5:
            layers.append(layer("RnnOutputLayer", f".nOut({width}){calls}"))
            labels = Data((width, T), kind, padding)
            # 1.0's truncated gradient is wrong.
            if self.old and "Bidirectional" not in "".join(layers):
                tail += self.maybe(0.4, truncated(3, self.randint(1, 3)))
        else:
            if self.old or padding not in (None, "after") or self.random() < 0.5:
                layers.append(self.global_pooling())
            else:
                layers[-1] = last(layers[-1])
            layers.append(output(f".nOut({width}){calls}", sizes=None))
            labels = Data((width,), kind)
        return self.network(name, layers, tail=tail, features=features, labels=labels)

    def padding_of_steps(self):
        return self.choice([None, None, "after", "after", "before", "around", "gaps"])

    def recurrent(self, padding, width=None):
        """With `width`, a layer that has so many outputs."""
        kinds = ["LSTM", "LSTM", "GravesLSTM"] + ["SimpleRnn"] * (not self.old)
        # DL4J's gradient leaks through the padding in this one.
        kind = self.choice(kinds + ["GravesBidirectionalLSTM"] * (not padding))
        calls = f".nOut({width or self.randint(2, 3)})"
        if kind != "SimpleRnn":
            calls += self.maybe(0.3, ".gateActivationFunction(Activation.SOFTSIGN)")
        built = layer(kind, calls + self.own_settings())
        if self.old or "Bidirectional" in kind or self.random() < 0.7:
            return built
        return both_ways(built, self.choice(["ADD", "MUL", "AVERAGE"] + ["CONCAT"] * (not width)))
