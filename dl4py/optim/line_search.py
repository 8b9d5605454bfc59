"""The solvers that search along a direction: line gradient descent, conjugate gradient, L-BFGS.

As in DL4J's BaseOptimizer, the updater runs first, and the change that it proposes stands in for
the negative gradient. The score reported is the one after the step.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from dl4py.optim.backtracking import backtrack
from dl4py.optim.batch import Batch
from dl4py.optim.objective import Objective
from dl4py.optim.vectors import flatten, move, views


class LineGradientDescent:
    is_finished = False

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.descent = objective.descent

    def first_direction(self, proposal: Tensor) -> Tensor:
        return proposal

    def next_direction(self, direction: Tensor, length: float, old: Tensor, new: Tensor) -> Tensor:
        """Given the last direction, how far the step went, and the proposals before and after."""
        return new

    @property
    def looks_back(self) -> bool:
        """Whether the proposal computed after a minibatch's last step affects anything."""
        return self.descent.has_memory

    def updates(self, batch: Batch) -> Iterator[Tensor]:
        descent = self.descent
        score, proposal = self._score_and_proposal(batch)
        direction = self.first_direction(proposal)
        for remaining in reversed(range(descent.config.iterations)):
            old_score = score
            length, score = self._search(batch, score, proposal, direction)
            if remaining or self.looks_back:
                old_proposal = proposal
                score, proposal = self._score_and_proposal(batch)
                direction = self.next_direction(direction, length, old_proposal, proposal)
                descent.apply_score_policy(old_score, score)
            descent.finish_iteration()
            yield torch.tensor(score, dtype=torch.float64)

    def _score_and_proposal(self, batch: Batch) -> tuple[float, Tensor]:
        score, gradients = self.objective.score_and_gradients(batch)
        proposal = gradients[0].new_zeros(sum(gradient.numel() for gradient in gradients))
        rows = self.objective.rows(batch)
        self.descent.subtract_updates(gradients, rows, views(proposal, gradients))
        return float(score), proposal

    def _search(
        self, batch: Batch, score: float, proposal: Tensor, direction: Tensor
    ) -> tuple[float, float]:
        """Move the parameters along `direction`; return how far, and the score there."""
        parameters = self.descent.parameters
        start, tried = flatten(parameters), [0.0]

        def score_at(length: float) -> float:
            tried.append(length)
            move(parameters, start, direction, length)
            return float(self.objective.score(batch))

        def is_within(share: float) -> bool:
            # The output's bias is small, and nearly always settles it.
            pairs = list(zip(views(proposal, parameters), views(start, parameters), strict=True))
            return all(
                (step.abs() < share * w.abs().clamp_(min=1)).all() for step, w in pairs[::-1]
            )

        most_trials = self.descent.config.max_num_line_search_iterations
        found = backtrack(score_at, score, -float(direction.dot(proposal)), is_within, most_trials)
        if found.length != tried[-1]:
            move(parameters, start, direction, found.length)
        return found


class ConjugateGradient(LineGradientDescent):
    """Polak and Ribière's directions, restarted on each minibatch and whenever they go uphill."""

    def next_direction(self, direction: Tensor, length: float, old: Tensor, new: Tensor) -> Tensor:
        conjugate = new + ((new - old).dot(new) / old.dot(old)).clamp(min=0) * direction
        return conjugate if conjugate.dot(new) > 0 else new


class LBFGS(LineGradientDescent):
    """Nocedal's two-loop recursion. Its pairs, each taken within one minibatch, carry over."""

    PAIRS_KEPT = 4

    @property
    def looks_back(self) -> bool:
        return True

    @property
    def _pairs(self) -> list[list[Tensor]]:
        """The latest changes in the parameters and in the gradient, oldest first."""
        return self.descent.state.memory.setdefault("pairs", [])

    def first_direction(self, proposal: Tensor) -> Tensor:
        pairs = [(step.to(proposal), change.to(proposal)) for step, change in self._pairs]
        direction, shares = proposal.clone(), []
        for step, change in reversed(pairs):
            shares.append(step.dot(direction) / step.dot(change))
            direction -= shares[-1] * change
        for step, change in pairs[-1:]:
            direction *= step.dot(change) / change.dot(change)
        for (step, change), share in zip(pairs, reversed(shares), strict=True):
            direction += (share - change.dot(direction) / step.dot(change)) * step
        return direction

    def next_direction(self, direction: Tensor, length: float, old: Tensor, new: Tensor) -> Tensor:
        step, change = length * direction, old - new
        if step.dot(change) > 0:
            self._pairs.append([step, change])
            del self._pairs[: -self.PAIRS_KEPT]
        else:
            # The search failed or the curvature is negative: the estimate is not to be trusted.
            self._pairs.clear()
        return self.first_direction(new)
