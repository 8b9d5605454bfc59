"""A phase of training, and the last of them: fine-tuning."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from dl4py.errors import ConfigError, Diverged
from dl4py.nn import Network
from dl4py.nn.products import tuned_products
from dl4py.nn.progress import PhaseState
from dl4py.optim.batch import Batch
from dl4py.optim.descent import Descent
from dl4py.optim.learners import Learner, fine_tuning_learners
from dl4py.optim.line_search import LBFGS, ConjugateGradient, LineGradientDescent
from dl4py.optim.objective import Objective, Solver, StochasticGradientDescent
from dl4py.optim.replaying import Carried, circumstances_of
from dl4py.optim.seeding import borrowed_generator, reseed, seed_for
from dl4py.optim.traingdx import Traingdx
from dl4py.optim.truncation import Truncated

SOLVERS: dict[str, Callable[[Objective], Solver]] = {
    "CONJUGATE_GRADIENT": ConjugateGradient,
    "LBFGS": LBFGS,
    "LINE_GRADIENT_DESCENT": LineGradientDescent,
    "STOCHASTIC_GRADIENT_DESCENT": StochasticGradientDescent,
    "TRAINGDX": Traingdx,
}


class Phase:
    """A set of parameters, a loss and a solver. All of its state is in `net.progress`."""

    name: str
    solver: Solver

    def __init__(self, net: Network, learners: list[Learner], state: PhaseState) -> None:
        self.net = net
        self.state = state
        self.descent = Descent(net, learners, state)
        self.objective = Objective(self.mean_loss, self.descent)

    def mean_loss(self, batch: Batch, carried: Carried | None = None) -> Tensor:
        raise NotImplementedError

    def prepare(self, batch: Batch) -> Batch:
        """What the solver is to see of a minibatch of the network's input."""
        return batch

    @contextmanager
    def active(self) -> Iterator[None]:
        yield

    def shuffling_seed(self) -> int:
        seed = seed_for(self.net.config.seed, self.name, "epoch", self.state.epoch)
        return seed + self.state.abandoned_epochs

    def train(
        self, batches: Iterable[Batch], most_updates: int | None = None
    ) -> list[float | None]:
        """Update on each minibatch in turn, and return the score of each update that has one."""
        first = self.state.iteration
        _keep_freed_memory()
        with borrowed_generator(self.net.device), self.active(), torch.no_grad(), tuned_products():
            self.objective.refresh(circumstances_of(self.net))
            with self.objective.team.training(self.net):
                numbers = _as_numbers(islice(self._updates(batches), most_updates))
        for iteration, number in enumerate(numbers, first):
            if number is not None and not math.isfinite(number):
                raise self._diverged(f"the score became {number} at update {iteration + 1}")
        return numbers

    def _updates(self, batches: Iterable[Batch]) -> Iterator[Tensor | None]:
        device, seed, team = self.net.device, self.net.config.seed, self.objective.team
        for batch in batches:
            if self.objective.may_be_random:
                reseed(device, seed_for(seed, self.name, self.state.iteration, team.rank))
            yield from self.solver.updates(self.prepare(team.share(batch)))

    def end_epoch(self) -> None:
        self.state.epoch += 1
        self.descent.wind_noises()

    def check_parameters(self) -> None:
        """The last update has no later score to show that it went wrong."""
        if not all(w.detach().sum().isfinite() for w in self.descent.parameters):
            raise self._diverged(f"the weights are not finite after update {self.state.iteration}")

    def _diverged(self, symptom: str) -> Diverged:
        return Diverged(
            f"Training diverged in {self.name}: {symptom}. "
            "Lower the learning rate, or scale the inputs with `normalize: standardize`."
        )


@cache
def _keep_freed_memory() -> None:
    """Freeing a large block makes glibc keep smaller ones, where it would map each anew."""
    torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")


def _as_numbers(scores: Iterator[Tensor | None]) -> list[float | None]:
    """With one transfer for all, so that a GPU is not waited for after each update."""
    kept: list[Any] = [s if s is None else s.item() if s.is_cpu else s.clone() for s in scores]
    remote = [score for score in kept if isinstance(score, Tensor)]
    values = iter(torch.stack(remote).tolist() if remote else [])
    return [next(values) if isinstance(score, Tensor) else score for score in kept]


class FineTuning(Phase):
    name = "fine-tuning"

    def __init__(self, net: Network, groups: dict[str, dict[str, Any]] | None = None) -> None:
        learners = fine_tuning_learners(net)
        self._groups = groups or {}
        for learner in learners:
            learner.group = self._groups.setdefault(learner.name, learner.group)
            learner.group["params"] = [learner.parameter]
        if not net.config.backprop:
            outputs = net.config.wiring.outputs
            learners = [learner for learner in learners if learner.layer in outputs]
        super().__init__(net, learners, net.progress.fine_tuning)
        self._trainable_at_start = self._trainable()
        self.solver = SOLVERS[net.config.optimization_algo.type](self.objective)
        if net.config.backprop_type:
            self.solver = Truncated(self.solver, self.objective)

    def mean_loss(self, batch: Batch, carried: Carried | None = None) -> Tensor:
        x, y, mask, feature_mask = batch
        return self.net.loss(x, x if y is None else y, mask, feature_mask, carried)

    def _trainable(self) -> set[Tensor]:
        return {parameter for parameter in self.net.parameters() if parameter.requires_grad}

    @property
    def is_out_of_date(self) -> bool:
        """Whether a callback has frozen, unfrozen or replaced a parameter since this was made."""
        return self._trainable() != self._trainable_at_start

    def renewed(self) -> "FineTuning":
        """For what is trainable now. It keeps the groups, through which a callback sets rates."""
        self.objective.release()
        phase = FineTuning(self.net, self._groups)
        if not phase.is_possible:
            raise ConfigError("Every layer has been frozen; leave one to train, or stop the run")
        phase.objective.team = self.objective.team
        return phase

    @property
    def is_possible(self) -> bool:
        return bool(self.net.config.output_layer and self.descent.learners)
