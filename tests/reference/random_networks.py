"""Networks whose options are drawn at random, to try the combinations that no table lists.

Options that run into a fault of DL4J, or that it computes with rounded constants, are not drawn.
"""

import random
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tests.reference import archive, jobs
from tests.reference.cases import builder, functions, layers, steps, updaters
from tests.reference.cases.builder import Case, activation, java_row, layer, loss
from tests.reference.recordings import RELEASES, path_of


def record_random(count, seed, folder):
    """Record `count` networks, half on each release, and list those that DL4J refused.

    One on which DL4J's own numbers stop being finite gives way to a spare.
    """
    failures = []
    for release in RELEASES:
        old = release == "0.9.1"
        dice, wanted = Dice(f"{seed} {release}", old), (count + old) // 2
        cases = [dice.case(f"random/{seed}_{i}") for i in range(wanted + 2 + wanted // 4)]
        groups, refused = jobs.run(release, [jobs.training("cases", each, old) for each in cases])
        finite = [(name, case) for name, case in groups["cases"].items() if _is_finite(case)]
        archive.write(path_of(release, "dense", folder), {"cases": dict(finite[:wanted])})
        failures += refused
    return failures


def _is_finite(case):
    return all(
        np.isfinite(step[part]).all() for step in case.steps for part in ("params", "scores")
    )


class Dice(random.Random):
    def __init__(self, seed, old):
        super().__init__(seed)
        self.old = old

    def case(self, name):
        self.searches = self.random() < 0.15
        self.has_penalties = self.random() < 0.6
        self.has_gains = not self.old and self.random() < 0.5
        self.iterations = self.choice([1, 1, 1, 2, 3]) if self.old else 1
        widths = [self.randint(2, 6) for _ in range(self.randint(2, 5))]
        hidden = [self.hidden(sizes) for sizes in pairwise(widths[:-1])]
        function, (squash, labels, weighted) = self.choice(
            list(functions.loss_table(self.old).items())
        )
        masks = ["rows"] if function in functions.ROW_MASKS_ONLY else ["rows", "entries"]
        if weighted and self.random() < 0.4:
            function = f"{weighted}({java_row(*(self.number(0.3, 2) for _ in range(widths[-1])))})"
        last = builder.output(
            activation(squash) + loss(function) + self.settings(0.25), widths[-2:]
        )
        case = Case(
            name,
            self.settings(0.6, shared=True) + self.activation() + self.network_settings(),
            [*(each for group in hidden for each in group), last],
            before=updaters.RATES + updaters.MOMENTA,
            labels=labels,
            mask=self.choice([None, None, *masks]),
            shape=(widths[0], widths[-1]),
            seed=self.randrange(2**31),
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

    def number(self, low, high):
        return round(self.uniform(low, high), 3)

    def maybe(self, chance, *calls):
        """Each call, with that chance."""
        return "".join(call for call in calls if self.random() < chance)

    def activation(self):
        names = [*functions.activation_names(self.old), "ActivationLReLU(0.25)"]
        # CUBE overflows, and 1.0.0 rounds LEAKYRELU's default slope.
        skipped = {"CUBE", "LEAKYRELU", *functions.ROUNDED, *functions.NEW_ROUNDED}
        return activation(self.choice([name for name in names if name not in skipped]))

    def hidden(self, sizes):
        # The settings come last: after some of them, Java has lost the builder's type.
        calls = self.maybe(0.5, self.activation()) + self.settings(0.25)
        extras = "" if self.old else self.maybe(0.2, ".hasBias(false)")
        extras += self.maybe(0.4, ".hasLayerNorm(true)") if sizes[1] > 2 and self.has_gains else ""
        dense = builder.dense(extras + calls, sizes)
        choices = [dense, dense, dense, layers.autoencoder(calls, sizes)]
        choices += [] if self.searches else [layers.vae(calls, sizes)]
        choices += [layers.rbm(calls, sizes)] if self.old else []
        if not (self.has_penalties or self.searches):
            choices.append(layers.frozen(dense, backprop=not self.old and self.random() < 0.5))
        yield self.choice(choices)
        if self.random() < 0.15:
            yield layer("ActivationLayer", self.activation())

    def settings(self, chance, shared=False):
        """Calls that a network and a layer both take."""
        # Layer norm leaves some gradients as rounding errors, which must not be scaled up to 1.
        modes = [mode for mode in steps.NORMALIZATIONS if "Clip" in mode or not self.has_gains]
        calls = self.maybe(
            chance / 2, steps.normalization(self.choice(modes), self.number(0.1, 1.5))
        )
        calls += self.maybe(1 if shared else chance, f".updater({self.updater()})")
        if self.has_penalties:
            names = ["l1", "l2", "l1Bias", "l2Bias"]
            calls += self.maybe(chance, *(f".{name}({self.number(0.001, 0.05)})" for name in names))
        return calls + (
            self.old_settings(chance) if self.old else self.new_settings(chance, shared)
        )

    def old_settings(self, chance):
        rates = [
            f".{name}({self.number(0.01, 0.1)})" for name in ("learningRate", "biasLearningRate")
        ]
        shortcuts = [
            f".{name}({self.number(0.5, 0.95)})"
            for name in ("momentum", "rho", "rmsDecay", "adamMeanDecay")
        ]
        return self.maybe(chance, *rates) + self.maybe(
            chance / 3, *shortcuts, ".momentumAfter(momenta)"
        )

    def new_settings(self, chance, shared):
        calls = self.maybe(chance / 2, f".biasUpdater({self.updater()})")
        if self.has_penalties and not shared:
            by_rate = self.choice(["true", "false"])
            calls += self.maybe(chance, f".weightDecay(0.02, {by_rate})", ".weightDecayBias(0.05)")
        if not self.searches:
            weights, bias = self.choices(list(steps.CONSTRAINTS.values()), k=2)
            dimension = 0 if self.has_gains else self.randint(0, 1)
            calls += self.maybe(
                chance / 2,
                f".constrainWeights(new {weights.format(dimension)})",
                f".constrainBias(new {bias.format(0)})",
            )
        return calls

    def updater(self):
        name = self.choice([each for each in updaters.updater_names(self.old) if each != "NoOp"])
        rate = self.number(0.005, 0.08)
        if name == "AdaDelta":
            return f"new AdaDelta({self.number(0.7, 0.95)}, 1e-4)"
        if self.old and name == "Sgd":
            return "new Sgd()"
        if not self.old and name != "AdaGrad" and self.random() < 0.4:
            unit = self.choice(["ITERATION", "EPOCH"])
            return f"new {name}({updaters.schedule(self.choice(list(updaters.SCHEDULES)), unit)})"
        first, second = self.number(0.5, 0.95), self.number(0.9, 0.999)
        epsilon = self.choice([1e-8, 1e-6, 1e-3])
        rest = {"Sgd": [], "Nesterovs": [first], "AdaGrad": [epsilon], "RmsProp": [second, epsilon]}
        arguments = [rate, *rest.get(name, [first, second, epsilon])]
        return f"new {name}({', '.join(map(str, arguments))})"

    def network_settings(self):
        calls = self.maybe(0.2, ".miniBatch(false)") + (steps.LINE_SEARCH if self.searches else "")
        if self.old:
            listed = updaters.policy("Schedule") + ".learningRateSchedule(rates)"
            policy = self.choice([listed, *map(updaters.policy, updaters.POLICIES)])
            calls += self.maybe(0.85, ".regularization(true)") + self.maybe(0.4, policy)
            calls += f".iterations({self.iterations})"
        return calls
