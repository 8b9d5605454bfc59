"""Dense networks, some with a pretrained first layer or a line search."""

import re
from dataclasses import replace
from itertools import pairwise

from tests.reference.cases import builder, layers
from tests.reference.cases.builder import layer
from tests.reference.random_networks.dice import Dice


class DenseDice(Dice):
    def case(self, name):
        self.searches = self.random() < 0.15
        self.normalizes = not self.old and self.random() < 0.5
        widths = [self.randint(2, 6) for _ in range(self.randint(2, 5))]
        hidden = [each for sizes in pairwise(widths[:-1]) for each in self.hidden(sizes)]
        calls, labels, masks = self.scoring(widths[-1])
        case = self.network(
            name,
            [*hidden, builder.output(calls, widths[-2:])],
            labels=labels,
            mask=self.choice([None, None, *masks]),
            shape=(widths[0], widths[-1]),
        )
        return case if self.searches else self.pretrained(case, widths[1])

    def pretrained(self, case, first_width):
        """`case`, with its first layer pretrained if that can be replayed."""
        if case.layers[0].startswith("new VariationalAutoencoder"):
            # In DL4J, pretraining's state leaks into fine-tuning wherever one of these follows.
            leaks = r"FrozenLayer\(" + ("|RBM|Auto[eE]ncoder|Policy" if self.old else "")
            then = 0 if re.search(leaks, "".join([case.settings, *case.layers[1:]])) else None
            noise = {"draws": self.iterations, "size": first_width}
            return replace(case, phases=(0, then, then), extra={"noise": noise})
        if case.layers[0].startswith("new RBM") and not self.has_penalties:
            return replace(case, phases=(0, 0, 0), features="unit", differs=("rbm_score",))
        return case

    def hidden(self, sizes):
        calls = self.own_settings()
        extras = "" if self.old else self.maybe(0.2, ".hasBias(false)")
        extras += self.maybe(0.4, ".hasLayerNorm(true)") if sizes[1] > 2 and self.normalizes else ""
        dense = builder.dense(extras + calls, sizes)
        choices = [dense, dense, dense, layers.autoencoder(calls, sizes)]
        choices += [] if self.searches else [layers.vae(calls, sizes)]
        choices += [layers.rbm(calls, sizes)] if self.old else []
        if not (self.has_penalties or self.searches):
            choices.append(layers.frozen(dense, backprop=not self.old and self.random() < 0.5))
        yield self.choice(choices)
        if self.random() < 0.15:
            yield layer("ActivationLayer", self.activation())
