"""What a solver descends: a score and its gradient on one minibatch."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Protocol

import torch
from torch import Tensor

from dl4py.optim.batch import Batch
from dl4py.optim.descent import Descent
from dl4py.optim.replaying import Carried, Pass, Replayer
from dl4py.optim.team import Team


class Solver(Protocol):
    is_finished: bool
    """Set by a solver that has a goal of its own, once it has reached it."""

    def updates(self, batch: Batch) -> Iterator[Tensor | None]:
        """Train on one minibatch, yielding after each update its score, if that was computed.

        A score is only good until the solver is asked for the next.
        """


class Objective:
    def __init__(
        self, mean_loss: Callable[[Batch, Carried | None], Tensor], descent: Descent
    ) -> None:
        self.mean_loss = mean_loss
        self.descent = descent
        self.team = Team()
        self.carried: Carried | None = None
        """The recurrent state that each pass starts from."""
        self.reached: Carried | None = None
        """That in which the last pass with gradients ended."""
        self.is_steady = False
        """Whether every update is the same work, so that a recording can hold all of it."""
        self.replayers: list[Replayer] = []
        self._score = self.replayer(self._find_score)
        self._gradients = self.replayer(self._find_score_and_gradients)
        self._step = self.replayer(self._take_step)

    def replayer(self, function: Pass) -> Replayer:
        self.replayers.append(Replayer(function))
        return self.replayers[-1]

    @property
    def may_be_random(self) -> bool:
        """False once a recording has shown that an update draws no random numbers."""
        return self._step.may_be_random and self._gradients.may_be_random

    def refresh(self, circumstances: Hashable) -> None:
        """Take in whatever has changed since the last updates."""
        self.descent.regroup()
        steadiness = self.descent.steadiness if type(self.team) is Team else None
        self.is_steady = steadiness is not None
        for replayer in self.replayers:
            replayer.check(circumstances and (circumstances, steadiness))

    def release(self) -> None:
        """Free the recordings now. The garbage collector may be many fits away."""
        for replayer in self.replayers:
            replayer.check(None)

    def rows(self, batch: Batch) -> int:
        return self.team.rows(batch.first)

    def score(self, batch: Batch) -> Tensor:
        carried = None if self.carried is None else dict(self.carried)
        return self.team.average(self._score(batch, self.rows(batch), carried))[0].clone()

    def score_and_gradients(self, batch: Batch) -> tuple[Tensor, Sequence[Tensor]]:
        """The gradients leave the penalties out, and are summed or averaged as `descent` needs.

        The next call overwrites them all.
        """
        self.reached = None if self.carried is None else dict(self.carried)
        own = self._gradients(batch, self.rows(batch), self.reached)
        score, *gradients = self.team.average(own)
        return score, gradients

    def step(self, batch: Batch) -> Tensor:
        """Subtract one update, and return the score before it."""
        rows = self.rows(batch)
        if not self.is_steady:
            score, gradients = self.score_and_gradients(batch)
            self.descent.subtract_updates(gradients, rows, self.descent.parameters)
            return score
        self.reached = None if self.carried is None else dict(self.carried)
        return self._step(batch, rows, self.reached)[0]

    def _take_step(self, batch: Batch, rows: int, carried: Carried | None) -> list[Tensor]:
        score, *gradients = self._find_score_and_gradients(batch, rows, carried)
        self.descent.subtract_updates(gradients, rows, self.descent.parameters)
        return [score]

    @torch.no_grad()
    def _find_score(self, batch: Batch, rows: int, carried: Carried | None) -> list[Tensor]:
        return [self.descent.score(self.mean_loss(batch, carried), rows)]

    @torch.enable_grad()
    def _find_score_and_gradients(
        self, batch: Batch, rows: int, carried: Carried | None
    ) -> list[Tensor]:
        loss = self.mean_loss(batch, carried)
        score = self.descent.score(loss.detach(), rows)
        seed = torch.full_like(loss, rows if self.descent.takes_sums else 1)
        gradients = torch.autograd.grad(loss, self.descent.parameters, seed, materialize_grads=True)
        return [score, *gradients]


class StochasticGradientDescent:
    is_finished = False

    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    def updates(self, batch: Batch) -> Iterator[Tensor]:
        descent = self.objective.descent
        for _ in range(descent.config.iterations):
            score = self.objective.step(batch)
            descent.finish_iteration()
            if descent.watches_score:
                memory = descent.state.memory
                descent.apply_score_policy(memory.get("score", 0.0), float(score))
                memory["score"] = float(score)
            yield score
