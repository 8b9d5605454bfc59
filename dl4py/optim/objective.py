"""What a solver descends: a score and its gradient on one minibatch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import torch
from torch import Tensor

from dl4py.nn import Network
from dl4py.optim.batch import Batch
from dl4py.optim.descent import Descent
from dl4py.optim.team import Team
from dl4py.optim.tracing import Replayer


class Solver(Protocol):
    is_finished: bool
    """Set by a solver that has a goal of its own, once it has reached it."""

    def updates(self, batch: Batch) -> Iterator[Tensor | None]:
        """Train on one minibatch, yielding after each update its score, if that was computed."""


class Objective:
    def __init__(
        self, net: Network, mean_loss: Callable[[Batch], Tensor], descent: Descent
    ) -> None:
        self.mean_loss = mean_loss
        self.descent = descent
        self.team = Team()
        self.replayer = Replayer(self._loss_and_gradients, net)

    def rows(self, batch: Batch) -> int:
        return self.team.rows(batch.first)

    @torch.no_grad()
    def score(self, batch: Batch) -> Tensor:
        (loss,) = self.team.average([self.mean_loss(batch)])
        return self.descent.score(loss, self.rows(batch))

    def score_and_gradients(self, batch: Batch) -> tuple[Tensor, Sequence[Tensor]]:
        """The gradients leave the penalties out, and are summed or averaged as `descent` needs."""
        rows = self.rows(batch)
        own = self.replayer(batch, rows if self.descent.takes_sums else 1)
        loss, *gradients = self.team.average(own)
        return self.descent.score(loss, rows), gradients

    @torch.enable_grad()
    def _loss_and_gradients(self, batch: Batch, factor: int) -> list[Tensor]:
        loss = self.mean_loss(batch)
        seed = torch.full((), factor, dtype=loss.dtype, device=loss.device)
        gradients = torch.autograd.grad(loss, self.descent.parameters, seed, materialize_grads=True)
        return [loss.detach(), *gradients]


class StochasticGradientDescent:
    is_finished = False

    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    def updates(self, batch: Batch) -> Iterator[Tensor]:
        descent = self.objective.descent
        for _ in range(descent.config.iterations):
            score, gradients = self.objective.score_and_gradients(batch)
            descent.step(gradients, self.objective.rows(batch))
            if descent.watches_score:
                memory = descent.state.memory
                descent.apply_score_policy(memory.get("score", 0.0), float(score))
                memory["score"] = float(score)
            yield score
