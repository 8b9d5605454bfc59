"""Contrastive divergence, after Hinton's "A Practical Guide to Training RBMs" (2010)."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from dl4py.nn import RBM
from dl4py.nn.products import linear
from dl4py.optim.batch import Batch
from dl4py.optim.objective import Objective
from dl4py.optim.replaying import Carried, Replayer

# Scoring costs half as much again as an update, and only draws the curve.
SCORE_EVERY = 20


class ContrastiveDivergence:
    """Plain updater steps. No line search applies, since CD is not the gradient of the score."""

    is_finished = False

    def __init__(self, rbm: RBM, objective: Objective) -> None:
        self.rbm = rbm
        self.objective = objective
        self.descent = objective.descent
        self._gradients = Replayer(self._find_gradients)
        objective.replayers.append(self._gradients)

    def updates(self, batch: Batch) -> Iterator[Tensor | None]:
        descent, team, rows = self.descent, self.objective.team, self.objective.rows(batch)
        for _ in range(descent.config.iterations):
            is_scored = descent.state.iteration % SCORE_EVERY == 0
            score = self.objective.score(batch) if is_scored else None
            descent.step(team.average(self._gradients_on(batch, rows)), rows)
            yield score

    def _gradients_on(self, batch: Batch, rows: int) -> Sequence[Tensor]:
        if self.rbm.config.chain != "PERSISTENT":
            return self._gradients(batch, rows)
        chains, rank = self.descent.state.memory.setdefault("chains", {}), self.objective.team.rank
        carried = {"chain": chains[rank].to(batch.x)} if rank in chains else {}
        gradients = self._gradients(batch, rows, carried)
        chains[rank] = carried["chain"]
        return gradients

    def _find_gradients(self, batch: Batch, rows: int, carried: Carried | None) -> list[Tensor]:
        dropout = self.rbm.dropout
        return self.gradients(dropout(batch.x) if dropout else batch.x, carried)

    @torch.no_grad()
    def gradients(self, data: Tensor, carried: Carried | None = None) -> list[Tensor]:
        """The estimated gradient of the negative log-likelihood: weight, bias, visible bias."""
        data_hidden, start = self._hidden_and_start(data, carried)
        model, model_hidden = self._run_chain(start, carried)
        if self.rbm.config.sparsity:
            data_hidden = data_hidden - self._sparsity_slope(data_hidden)

        # Stacking the two phases makes their outer products one product.
        total = self.objective.team.rows(data) if self.descent.takes_sums else 1
        shares = data.new_full((len(data) + len(model), 1), total / len(model))
        shares[: len(data)] = -total / len(data)
        visible = torch.cat([data, model])
        hidden = torch.cat([data_hidden, model_hidden]).mul_(shares)
        gradients = [linear(hidden.T, visible.T), hidden.sum(0), (shares.T @ visible)[0]]
        return [gradient.to(self.rbm.weight.dtype) for gradient in gradients]

    def _hidden_and_start(self, data: Tensor, carried: Carried | None) -> tuple[Tensor, Tensor]:
        """The hidden means given the data, and the hidden state that the chain starts from."""
        if carried:
            return self.rbm.hidden_mean(data), carried["chain"]
        mean, sample = self.rbm.hidden_mean_and_sample(data)
        return mean, mean if self.rbm.config.chain == "MEAN_FIELD" else sample

    def _run_chain(self, hidden: Tensor, carried: Carried | None) -> tuple[Tensor, Tensor]:
        """The visible state after k Gibbs steps, and the hidden means given it."""
        rbm, config = self.rbm, self.rbm.config
        descend = rbm.sample_visible if config.sample_visible else rbm.visible_mean
        for _ in range(config.k - 1):
            hidden = rbm.sample_hidden(descend(hidden))
        visible = descend(hidden)
        if carried is None:
            return visible, rbm.hidden_mean(visible)
        mean, carried["chain"] = rbm.hidden_mean_and_sample(visible)
        return visible, mean

    def _sparsity_slope(self, hidden: Tensor) -> Tensor:
        """cost·(q - target) at each hidden unit's input, q being its mean activity in the batch.

        Hinton's guide takes a running mean for q, whose lag makes adaptive updaters overshoot.
        """
        (activity,) = self.objective.team.average([hidden.mean(0)])
        return self.rbm.config.sparsity_cost * (activity - self.rbm.config.sparsity)
