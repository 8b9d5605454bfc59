"""Graphs in which vectors, sequences and images meet, declared in any order."""

from tests.reference.batches import Data, T
from tests.reference.cases.builder import Graph, add_layer, add_vertex, input_types, layer, output
from tests.reference.cases.graphs.parts import element_wise
from tests.reference.cases.spatial import mode
from tests.reference.random_networks.recurrent import RecurrentDice

WIDTH = 3


class GraphDice(RecurrentDice):
    """Each input has a branch that ends in vectors, and those are wired at random."""

    def case(self, name):
        self.nodes = []
        inputs = [f"in{position}" for position in range(self.randint(1, 3))]
        branches = [self.choice([self.vectors, self.sequences, self.images]) for _ in inputs]
        drawn = [branch(source) for branch, source in zip(branches, inputs, strict=True)]
        features, kinds, ends = zip(*drawn, strict=True)
        known, loose = list(ends), list(ends)
        for _ in range(self.choice([1, 2, 3, 8])):
            sources = self.sample(known, min(len(known), self.randint(1, 2)))
            known.append(self.block(self.dense, *sources))
            loose = [each for each in loose if each not in sources] + known[-1:]

        outputs, labels = [], []
        for sources in [loose, [self.choice(known)]][: self.randint(1, 2)]:
            calls, kind, masks = self.scoring(WIDTH)
            outputs.append(self.layer(output(f".nOut({WIDTH}){calls}", sizes=None), *sources))
            labels.append(Data((WIDTH,), kind, self.choice([None, None, *masks])))
        self.shuffle(self.nodes)
        ports = {"inputs": inputs, "outputs": outputs, "features": [*features], "labels": labels}
        return self.network(name, self.nodes, Graph, tail=input_types(*kinds), scale=0.3, **ports)

    def layer(self, built, *sources):
        return self._added(add_layer, built, sources)

    def vertex(self, built, *sources):
        return self._added(add_vertex, built, sources)

    def _added(self, add, built, sources):
        name = f"v{len(self.nodes)}"
        self.nodes.append(add(name, built, *sources))
        return name

    def block(self, draw_layer, *sources, merges=True):
        """A layer, alone or joined with a second one. `draw_layer` gives layers of one width."""
        first = self.layer(draw_layer(), *sources)
        if self.random() < 0.4:
            changes = ["ScaleVertex(-1.5)", "ShiftVertex(0.3)"] + ["SubsetVertex(1, 2)"] * merges
            return self.vertex(self.choice(changes), first) if self.random() < 0.6 else first
        second = self.layer(draw_layer(), *self.choice([sources, [first]]))
        operations = ["Add", "Subtract", "Product"] + ["Average", "Max"] * (not self.old)
        joins = [*map(element_wise, operations), *["MergeVertex()"] * 2 * merges]
        return self.vertex(self.choice(joins), first, second)

    def dense(self):
        return layer("DenseLayer", f".nOut({WIDTH}){self.own_settings()}")

    def vectors(self, source):
        """A branch's data, its input type, and the name of its end."""
        size = self.randint(2, 4)
        return Data((size,)), f"feedForward({size})", self.block(self.dense, source)

    def sequences(self, source):
        size, padding = self.randint(2, 4), self.choice([None, "after"])
        steps = self.block(lambda: self.recurrent(padding, WIDTH), source)
        if not self.old and self.random() < 0.3:
            steps = self.vertex(f'ReverseTimeSeriesVertex("{source}")', steps)
        if self.random() < 0.5:
            end = self.vertex(f'LastTimeStepVertex("{source}")', steps)
        else:
            end = self.layer(self.global_pooling(), steps)
        return Data((size, T), mask=padding), f"recurrent({size})", end

    def images(self, source):
        extent = [self.randint(3, 5) for _ in range(2)]
        features, kind = self.spatial_input(extent)

        def keeping_size():
            window = f".kernelSize({self.randint(1, 3)}, {self.randint(1, 3)}){mode('Same')}"
            return layer("ConvolutionLayer", f".nOut({WIDTH}){window}{self.own_settings()}")

        # A SubsetVertex always takes axis 1.
        end = self.block(keeping_size, source, merges="NHWC" not in kind)
        for built in [*self.stack(extent, 2), self.choice([self.dense, self.global_pooling])()]:
            end = self.layer(built, end)
        return features, kind, end
