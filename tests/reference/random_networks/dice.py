"""The draws that all kinds of network share: activations, updaters, penalties and losses."""

import random

from tests.reference.cases import functions, steps, updaters
from tests.reference.cases.builder import Case, activation, java_row, loss


class Dice(random.Random):
    """A subclass's `case(name)` draws one network."""

    # CUBE overflows, and 1.0.0 rounds LEAKYRELU's default slope.
    unusable = ("CUBE", "LEAKYRELU", *functions.ROUNDED, *functions.NEW_ROUNDED)

    def __init__(self, seed, old):
        super().__init__(seed)
        self.old = old
        self.has_penalties = self.random() < 0.6
        self.iterations = self.choice([1, 1, 1, 2, 3]) if old else 1
        self.searches = False
        # Normalizing leaves some gradients as rounding errors, which must not be scaled up to 1.
        self.normalizes = False

    def network(self, name, layers, kind=Case, **options):
        shared = self.settings(0.6, shared=True) + self.activation() + self.network_settings()
        before = updaters.RATES + updaters.MOMENTA
        return kind(name, shared, layers, before=before, seed=self.randrange(2**31), **options)

    def scoring(self, width):
        """The calls of an output layer, the kind of its labels, and the masks that they allow."""
        table = functions.loss_table(self.old)
        function, (squash, labels, weighted) = self.choice(list(table.items()))
        masks = ["rows"] if function in functions.ROW_MASKS_ONLY else ["rows", "entries"]
        if weighted and self.random() < 0.4:
            function = f"{weighted}({java_row(*(self.number(0.3, 2) for _ in range(width)))})"
        return activation(squash) + loss(function) + self.settings(0.25), labels, masks

    def own_settings(self):
        """They come last among a layer's calls: after some, Java has lost the builder's type."""
        return self.maybe(0.5, self.activation()) + self.settings(0.25)

    def number(self, low, high):
        return round(self.uniform(low, high), 3)

    def maybe(self, chance, *calls):
        """Each call, with that chance."""
        return "".join(call for call in calls if self.random() < chance)

    def activation(self):
        names = [*functions.activation_names(self.old), "ActivationLReLU(0.25)"]
        return activation(self.choice([name for name in names if name not in self.unusable]))

    def settings(self, chance, shared=False):
        """Calls that a network and a layer both take."""
        modes = [mode for mode in steps.NORMALIZATIONS if "Clip" in mode or not self.normalizes]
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
            dimension = 0 if self.normalizes else self.randint(0, 1)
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
        epsilon = self.choice([1e-3] if self.normalizes else [1e-8, 1e-6, 1e-3])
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
