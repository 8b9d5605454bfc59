"""DL4J's step from gradients to new parameters, in the order of either rule set.

       0.9                                1.0
1      g = normalize(summed gradient)     g = normalize(mean gradient)
2      u = updater(g)                     g += l2·w + l1·sign(w)
3      u += l2·w + l1·sign(w)             u = updater(g)
4      u /= rows                          u += decay·rate·w
5      w -= u, then the constraints
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import chain, groupby
from typing import NamedTuple

import torch
from torch import Tensor

from dl4py.config.layers import Output
from dl4py.config.schedules import Schedule
from dl4py.config.sequence_outputs import RnnOutput
from dl4py.nn import Network
from dl4py.nn.noise import Noise
from dl4py.nn.progress import PhaseState
from dl4py.optim.constraints import constrain
from dl4py.optim.denormals import SWEEP_EVERY, sweep
from dl4py.optim.fused import LEAST_ADAMW_RATE, kernel_for
from dl4py.optim.learners import Learner, resting_learners
from dl4py.optim.normalization import normalize_gradients
from dl4py.optim.policies import policy_factor
from dl4py.optim.rules import RULES, Update, first_slot, is_steady


class Cohort(NamedTuple):
    """Parameters that learn alike, and so are updated in one call."""

    members: list[int]
    learners: list[Learner]
    slots: list[list[Tensor]]
    """For each of the updater's statistics, that of each member."""
    kernel: Callable[..., None] | None


class Descent:
    """Updates `learners`, and keeps its counters and running statistics in `state`.

    It changes parameters in place, so it is for use under `torch.no_grad`.
    """

    def __init__(self, net: Network, learners: list[Learner], state: PhaseState) -> None:
        self.config = net.config
        self.learners = learners
        self.state = state
        self.parameters = [learner.parameter for learner in learners]
        self.has_policy = net.config.learning_rate_decay_policy not in ("None", "Schedule")
        self.watches_score = net.config.learning_rate_decay_policy == "Score"
        # Under 1.0, miniBatch(false) also leaves an Output layer's score undivided.
        self._scores_sums = (
            not net.config.mini_batch
            and isinstance(net.config.output_layer, Output | RnnOutput)
            and state is net.progress.fine_tuning
        )
        # Fine-tuning constrains these too, and 0.9 counts a visible bias's l1 in its score.
        resting = resting_learners(net) if state is net.progress.fine_tuning else []
        self._constrained = [each for each in (*learners, *resting) if each.constraints]
        self._scored_by_l1 = [
            each
            for each in resting
            if each.l1 and each.name.endswith("visible_bias") and net.config.dl4j == "0.9"
        ]
        self.scheduled_noises = [
            noise
            for noise in net.modules()
            if isinstance(noise, Noise) and isinstance(noise.schedule, Schedule)
        ]
        self._normalizes = any(each.settings.gradient_normalization != "None" for each in learners)
        for learner in learners:
            learner.group["lr"] = state.rates.get(learner.name, learner.group["lr"])
        self._cohorts: list[Cohort] | None = None
        self.wind_noises()

    @property
    def takes_sums(self) -> bool:
        """Whether gradients are to be summed over the minibatch, and not averaged."""
        return self.config.dl4j == "0.9" or not self.config.mini_batch

    @property
    def has_memory(self) -> bool:
        """Whether computing an update changes later ones."""
        return self.has_policy or any(learner.updater.slots for learner in self.learners)

    @property
    def steadiness(self) -> Hashable:
        """What an update depends on besides its gradient; None if that varies over time."""
        cohorts = self._cohorts or []
        if self.has_policy or not all(is_steady(each.learners[0].updater) for each in cohorts):
            return None
        slots = (slot for cohort in cohorts for slot in chain(*cohort.slots))
        rates = (float(learner.group["lr"]) for learner in self.learners)
        return (*rates, *(slot.data_ptr() for slot in slots))

    def plain_rates(self, rows: int) -> list[float] | None:
        """Each parameter's update over its gradient, if it is no more than such a multiple."""
        learners = self.learners
        has_penalty = any(each.l1 or each.squares for each in learners)
        if has_penalty or self._normalizes or any(each.updater.slots for each in learners):
            return None
        return [self._scale(rows) * learner.group["lr"] for learner in learners]

    def _scale(self, rows: int) -> float:
        return 1 / rows if self.config.dl4j == "0.9" and self.config.mini_batch else 1.0

    def score(self, mean_loss: Tensor, rows: int) -> Tensor:
        """DL4J's score: the loss plus l1·|w| + ½·(l2 + decay)·w²."""
        is_old = self.config.dl4j == "0.9"
        score = mean_loss * rows if self._scores_sums and not is_old else mean_loss
        share = 1 / rows if is_old else 1.0
        for learner in self.learners:
            if learner.squares:
                norm = torch.linalg.vector_norm(learner.parameter.detach())
                score = score.addcmul(norm, norm, value=share * learner.squares / 2)
        for learner in (*self.learners, *self._scored_by_l1):
            if learner.l1:
                score = score.add(learner.parameter.detach().abs().sum(), alpha=share * learner.l1)
        return score

    def step(self, gradients: Sequence[Tensor], rows: int) -> None:
        """One whole update. It overwrites `gradients`."""
        self.subtract_updates(gradients, rows, self.parameters)
        self.finish_iteration()

    def subtract_updates(
        self, gradients: Sequence[Tensor], rows: int, targets: Sequence[Tensor]
    ) -> None:
        """Steps 1 to 4, with each update u taken from its target and not from the parameter."""
        cohorts = self.regroup() if self._cohorts is None else self._cohorts
        if self._normalizes:
            self._normalize(sorted(i for cohort in cohorts for i in cohort.members), gradients)
        if self.has_policy:
            self.scale_rates(policy_factor(self.config, self.state.iteration))
        for cohort in cohorts:
            own = [gradients[index].contiguous() for index in cohort.members]
            self._subtract(cohort, own, rows, [targets[index] for index in cohort.members])

    def regroup(self, present: Sequence[bool] | None = None) -> list[Cohort]:
        """Take in any change to rates, state or devices. Absent parameters are left alone."""
        alike: dict[object, list[int]] = {}
        for index, learner in enumerate(self.learners):
            if present is None or present[index]:
                key = (learner.manner, float(learner.group["lr"]), learner.parameter.dtype)
                alike.setdefault(key, []).append(index)
        self._cohorts = [self._cohort_of(members) for members in alike.values()]
        return self._cohorts

    def _cohort_of(self, members: list[int]) -> Cohort:
        learners = [self.learners[index] for index in members]
        updater, states = learners[0].updater, [self.slots(learner) for learner in learners]
        slots = [[state[name] for state in states] for name in updater.slots]
        arrays = [*(learner.parameter for learner in learners), *chain(*slots)]
        return Cohort(members, learners, slots, kernel_for(updater, arrays))

    def _subtract(
        self, cohort: Cohort, gradients: list[Tensor], rows: int, targets: list[Tensor]
    ) -> None:
        state, first = self.state, cohort.learners[0]
        if isinstance(first.rate, Schedule):
            scheduled = first.rate.at(state.iteration, state.epoch)
            for learner in cohort.learners:
                learner.group["lr"] = scheduled
        rate, l1, l2 = first.group["lr"], first.l1, first.l2
        decay = first.decay.coeff * (rate if first.decay.apply_lr else 1.0) if first.decay else 0.0
        update = Update(targets[0], self._scale(rows), rate, state.iteration, state.epoch)
        # A kernel can take on one penalty, which saves a pass over the weights.
        is_in_place, l2_in_kernel = cohort.kernel and targets[0] is first.parameter, 0.0
        if self.config.dl4j == "0.9":
            _add_penalty(targets, cohort, -update.scale * l1, -update.scale * l2 - decay)
        else:
            if is_in_place and not decay:
                l2_in_kernel = l2
            elif is_in_place and first.updater.type == "Adam" and rate > LEAST_ADAMW_RATE:
                update = update._replace(decay=decay)
            _add_penalty(gradients, cohort, l1, l2 - l2_in_kernel)
            _add_penalty(targets, cohort, 0.0, update.decay - decay)
        if cohort.kernel:
            cohort.kernel(update, first.updater, l2_in_kernel, targets, gradients, *cohort.slots)
            return
        for target, *arrays in zip(targets, gradients, *cohort.slots, strict=True):
            RULES[first.updater.type](update._replace(target=target), first.updater, *arrays)

    def finish_iteration(self) -> None:
        for learner in self._constrained:
            for constraint in learner.constraints:
                # BaseConstraint applies each one twice, which matters to the inexact ones.
                constrain(learner.parameter, constraint)
                constrain(learner.parameter, constraint)
        self.state.iteration += 1
        if self.state.iteration % SWEEP_EVERY == 0:
            for learner in self.learners:
                sweep(learner.parameter, self.state.slots.get(learner.name, {}))
        self.wind_noises()

    def wind_noises(self) -> None:
        for noise in self.scheduled_noises:
            noise.wind_to(self.state.iteration, self.state.epoch)

    def apply_score_policy(self, old: float, new: float) -> None:
        """Lower the rates once the score has stalled, by the test of DL4J's EpsTermination."""
        has_stalled = (old or new) and 2 * abs(new - old) <= 1e-5 * (abs(new) + abs(old) + 1e-4)
        if self.watches_score and has_stalled:
            self.scale_rates((self.config.lr_policy_decay_rate or 0.0) + 1e-5)

    def scale_rates(self, factor: float) -> None:
        for learner in self.learners:
            if "learning_rate" in type(learner.updater).model_fields:
                learner.group["lr"] *= factor
                self.state.rates[learner.name] = learner.group["lr"]

    def slots(self, learner: Learner) -> dict[str, Tensor]:
        """A parameter's running statistics, which follow it to a new device or dtype."""
        w = learner.parameter
        slots = self.state.slots.setdefault(learner.name, {})
        for name in learner.updater.slots:
            if name not in slots:
                slots[name] = first_slot(learner.updater, w)
            elif (slots[name].dtype, slots[name].device) != (w.dtype, w.device):
                slots[name] = slots[name].to(w)
        return slots

    def _normalize(self, present: list[int], gradients: Sequence[Tensor]) -> None:
        for _, group in groupby(present, key=lambda index: self.learners[index].layer):
            members = list(group)
            settings = self.learners[members[0]].settings
            if (mode := settings.gradient_normalization) != "None":
                own = [gradients[index] for index in members]
                normalize_gradients(own, mode, settings.gradient_normalization_threshold)


def _add_penalty(targets: list[Tensor], cohort: Cohort, l1: float, l2: float) -> None:
    """target += l1·sign(w) + l2·w, where a target may be `w` itself."""
    for target, learner in zip(targets, cohort.learners, strict=True) if l1 or l2 else ():
        signs = learner.parameter.sign() if l1 else None
        if l2:
            target.add_(learner.parameter, alpha=l2)
        if signs is not None:
            target.add_(signs, alpha=l1)
