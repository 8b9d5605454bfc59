"""Contrastive divergence, after Hinton's "A Practical Guide to Training RBMs" (2010)."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from dl4py.nn import RBM
from dl4py.nn.products import add_product, linear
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
        self._gradients = objective.replayer(self._find_gradients)
        self._step = objective.replayer(self._take_step)

    def updates(self, batch: Batch) -> Iterator[Tensor | None]:
        descent, objective, rows = self.descent, self.objective, self.objective.rows(batch)
        for _ in range(descent.config.iterations):
            score = objective.score(batch) if descent.state.iteration % SCORE_EVERY == 0 else None
            if objective.is_steady:
                self._with_chains(self._step, batch, rows)
            else:
                gradients = objective.team.average(self._with_chains(self._gradients, batch, rows))
                descent.subtract_updates(gradients, rows, descent.parameters)
            descent.finish_iteration()
            yield score

    def _with_chains(self, replayer: Replayer, batch: Batch, rows: int) -> Sequence[Tensor]:
        if self.rbm.config.chain != "PERSISTENT":
            return replayer(batch, rows)
        chains, rank = self.descent.state.memory.setdefault("chains", {}), self.objective.team.rank
        carried = {"chain": chains[rank].to(batch.x)} if rank in chains else {}
        results = replayer(batch, rows, carried)
        chains[rank] = carried["chain"]
        return results

    def _find_gradients(self, batch: Batch, rows: int, carried: Carried | None) -> list[Tensor]:
        return self.gradients(batch.x, carried)

    def _take_step(self, batch: Batch, rows: int, carried: Carried | None) -> list[Tensor]:
        descent, rates = self.descent, self.descent.plain_rates(rows)
        if rates is None or torch.is_autocast_enabled(batch.x.device.type):
            descent.subtract_updates(self.gradients(batch.x, carried), rows, descent.parameters)
            return []
        # The gradient is as large as the weights, and need not be written down.
        factors = self._factors(batch.x, carried)
        for w, rate, (left, right) in zip(descent.parameters, rates, factors, strict=True):
            add_product(w.view(len(left), -1), left, right, -rate)
        return []

    @torch.no_grad()
    def gradients(self, data: Tensor, carried: Carried | None = None) -> list[Tensor]:
        """The estimated gradient of the negative log-likelihood: weight, bias, visible bias."""
        pairs = zip(self.descent.parameters, self._factors(data, carried), strict=True)
        return [linear(left, right.T).view_as(w).to(w.dtype) for w, (left, right) in pairs]

    def _factors(self, data: Tensor, carried: Carried | None) -> list[tuple[Tensor, Tensor]]:
        """For each parameter, two matrices whose product is its gradient."""
        data = self.rbm.dropout(data) if self.rbm.dropout else data
        data_hidden, start = self._hidden_and_start(data, carried)
        model, model_hidden = self._run_chain(start, carried)
        if self.rbm.config.sparsity:
            data_hidden = data_hidden - self._sparsity_slope(data_hidden)

        # Stacking the two phases makes their outer products one product.
        total = self.objective.team.rows(data) if self.descent.takes_sums else 1
        of_data = data.new_full((1, len(data)), -total / len(data))
        of_model = data.new_full((1, len(model)), total / len(model))
        shares = torch.cat([of_data, of_model], 1)
        visible = torch.cat([data.to(model.dtype), model])
        hidden = torch.cat([data_hidden, model_hidden]).mul_(shares.T)
        return [(hidden.T, visible), (torch.ones_like(shares), hidden), (shares, visible)]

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
