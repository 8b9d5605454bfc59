"""The solvers that search along a direction: line gradient descent, conjugate gradient, L-BFGS.

As in DL4J's BaseOptimizer, the updater runs first, and the change that it proposes stands in for
the negative gradient. The score reported is the one after the step.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from dl4py.optim.backtracking import Trial, backtrack
from dl4py.optim.batch import Batch
from dl4py.optim.line import Line
from dl4py.optim.objective import Objective
from dl4py.optim.vectors import views


class LineSearch:
    """It searches along the proposal itself, unless a subclass knows a better direction."""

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
        descent, parameters = self.descent, self.descent.parameters
        score, proposal = self._score_and_proposal(batch)
        direction = self.first_direction(proposal)
        for remaining in reversed(range(descent.config.iterations)):
            old_score, slope = score, -float(direction.dot(proposal))
            line = Line(parameters, views(direction, parameters))
            length, score = self._search(batch, line, score, slope)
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

    def _search(self, batch: Batch, line: Line, score: float, slope: float) -> Trial:
        """Move the parameters along the line; return how far, and the score there."""

        def score_at(length: float) -> float:
            line.go_to(length)
            return float(self.objective.score(batch))

        most_trials = self.descent.config.max_num_line_search_iterations
        found = backtrack(score_at, score, slope, line.is_within, most_trials)
        line.go_to(found.length)
        return found


class LineGradientDescent(LineSearch):
    def updates(self, batch: Batch) -> Iterator[Tensor]:
        descent, objective = self.descent, self.objective
        rates = objective.is_steady and descent.plain_rates(objective.rows(batch))
        if not rates or len(set(rates)) > 1 or descent.config.iterations > 1:
            yield from super().updates(batch)
            return
        # The proposal is a multiple of the gradient, and need not be written down.
        before, gradients = objective.score_and_gradients(batch)
        line = Line(descent.parameters, gradients, -rates[0])
        _, score = self._search(batch, line, float(before), -line.square)
        descent.finish_iteration()
        yield torch.tensor(score, dtype=torch.float64)


class ConjugateGradient(LineSearch):
    """Polak and Ribière's directions, restarted on each minibatch and whenever they go uphill."""

    def next_direction(self, direction: Tensor, length: float, old: Tensor, new: Tensor) -> Tensor:
        conjugate = new + ((new - old).dot(new) / old.dot(old)).clamp(min=0) * direction
        return conjugate if conjugate.dot(new) > 0 else new


class LBFGS(LineSearch):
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
