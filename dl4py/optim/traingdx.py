"""MATLAB's `traingdx`: momentum with an adaptive rate, taking back steps that go badly wrong."""

from collections.abc import Iterator

import torch
from torch import Tensor

from dl4py.config import solvers as configs
from dl4py.optim.batch import Batch
from dl4py.optim.line import Line
from dl4py.optim.objective import Objective
from dl4py.optim.vectors import flatten, views


class Traingdx:
    """It follows the toolbox's code, whose gradient factor is lr·(1 - mc), not its manual."""

    is_finished = False

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.descent = objective.descent
        config = self.descent.config.optimization_algo
        assert isinstance(config, configs.Traingdx)
        self.config = config

    def updates(self, batch: Batch) -> Iterator[Tensor]:
        config = self.config
        for _ in range(self.descent.config.iterations):
            error, gradient = self._error_and_gradient(batch)
            self.is_finished = bool(error <= config.goal or gradient.norm() < config.min_grad)
            if self.is_finished:
                return
            self._try_step(batch, error, gradient)
            self.descent.finish_iteration()
            yield error

    @torch.no_grad()
    def _error_and_gradient(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The score and its own gradient, penalties included."""
        error, gradients = self.objective.score_and_gradients(batch)
        for learner, gradient in zip(self.descent.learners, gradients, strict=True):
            gradient += learner.squares * learner.parameter + learner.l1 * learner.parameter.sign()
        divisor = self.objective.rows(batch) if self.descent.config.dl4j == "0.9" else 1
        return error, flatten(gradients) / divisor

    def _try_step(self, batch: Batch, error: Tensor, gradient: Tensor) -> None:
        config, memory, parameters = self.config, self.descent.state.memory, self.descent.parameters
        rate = memory.get("rate", config.lr)
        last_step = memory["step"].to(gradient) if "step" in memory else -rate * gradient
        step = config.mc * last_step - (1 - config.mc) * rate * gradient
        line = Line(parameters, views(step, parameters))
        line.go_to(1)
        new_error = self.objective.score(batch)
        if new_error <= config.max_perf_inc * error:
            rate *= config.lr_inc if new_error < error else 1
        else:
            line.go_to(0)
            rate *= config.lr_dec
            step = -rate * gradient
        memory.update(rate=rate, step=step)
