"""The Lightning module: one `trainer.fit` pretrains layer by layer, then fine-tunes."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import repeat
from statistics import fmean
from typing import Any

import torch
from pytorch_lightning import Callback
from torch import Tensor

from dl4py.config import Mistakes
from dl4py.data.batches import on_device
from dl4py.errors import ConfigError
from dl4py.formats.checkpoint_file import network_in
from dl4py.models import checkpoint as checkpoints
from dl4py.models.opening import open_network, take_weights
from dl4py.models.transfer import transfer_by
from dl4py.optim.batch import Batch
from dl4py.optim.layerwise import Pretraining
from dl4py.optim.phases import Phase
from dl4py.training import distributed, internals
from dl4py.training.blocks import Block, as_batch
from dl4py.training.early_stopping import BestModel, EarlyStopping
from dl4py.training.evaluating import EvaluatingModule
from dl4py.training.history import Epoch, History, Point
from dl4py.training.options import check_early_stopping, check_trainer
from dl4py.training.progress_bar import replace_stock_bar
from dl4py.training.run import Position, Run
from dl4py.training.safety import save_atomically
from dl4py.training.scoring import pretraining_figures
from dl4py.training.watchers import FineTuningWatchers


class NetworkModule(EvaluatingModule):
    """Trains a DL4J-style network on a stock Trainer.

    Batches are `(x, y)`, `(x, y, mask)` or, for an autoencoder, `(x,)`. Fine-tuning logs
    `train_loss`, and `val_loss` with `val_accuracy` or `val_squared_error`.

    Args:
        network: The network block, the path of a network file or saved model, or a network.
        early_stopping: Epochs of patience, or a block with `patience`, `min_improvement` and
            `monitor`. The run then ends with its best model on the validation rows.
        weights: A saved model with the same layers, to go on from under the network's settings.
        transfer: How to change a trained network first: `freeze`, `nOut`, `remove`, `add`,
            `outputs` and `fineTune`, as for `dl4py.transfer`.
    """

    run: Run

    def __init__(
        self, network: Any, early_stopping: Any = None, weights: Any = None, transfer: Any = None
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.net = open_network(network)
        if weights is not None:
            take_weights(self.net, weights)
        if transfer is not None:
            self.net = transfer_by(self.net, transfer, Mistakes("transfer"))
        self.history = History()
        self.best: BestModel | None = None
        if early_stopping is not None:
            self.best = BestModel(Mistakes("early_stopping").require(EarlyStopping, early_stopping))
        self._restoring: dict[str, Any] | None = None
        self._resume_at: Position | None = None

    def setup(self, stage: str) -> None:
        check_trainer(self.trainer)
        replace_stock_bar(self.trainer)
        save_atomically(self.trainer)

    def configure_callbacks(self) -> list[Callback]:
        return [FineTuningWatchers()]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """A window on fine-tuning's rates, for monitors. The phases take the steps themselves."""
        trainer, position, self._resume_at = self.trainer, self._resume_at, None
        if position is None:
            position = Position(max(trainer.current_epoch, 0), step=trainer.global_step)
            if hasattr(self, "run") and 0 < self.run.position.step == trainer.global_step:
                # The same Trainer again. Lightning counts an epoch that was cut short as done.
                position.epoch = self.run.position.epoch
            if self.best:
                self.best.state = {}
        self.run = Run(self.net, position, is_trial=bool(trainer.fast_dev_run))
        groups = [learner.group for learner in self.run.fine_tuning.descent.learners]
        return torch.optim.Optimizer(groups or [{"params": [], "lr": 0.0}], {})

    def on_fit_start(self) -> None:
        trainer, run = self.trainer, self.run
        if self.best:
            check_early_stopping(trainer)
            trainer.should_stop |= self.best.is_over
        # A seed that was drawn differs from process to process.
        self.net.config = self.net.config.but(seed=trainer.strategy.broadcast(self.net.config.seed))
        run.begin(announces=trainer.is_global_zero)
        self._max_epochs = trainer.max_epochs
        internals.set_limits(trainer, self._max_epochs if run.fine_tuning.is_possible else 0)
        internals.jump_to(trainer, run.first_epoch, run.position.step)
        self.net.train()

    def on_fit_end(self) -> None:
        announces = self.trainer.is_global_zero
        internals.set_limits(self.trainer, self._max_epochs)
        self.run.end(announces)
        if self.best:
            self.best.restore(self.net, announces)

    def on_train_epoch_start(self) -> None:
        self.run.start_epoch(distributed.team_for(self.trainer), self._training_batches)
        internals.rewind_data(self.trainer)
        self._epoch_began_at = len(self.history.curve)
        self._epoch_metrics: dict[str, float] = {}
        self._is_at_end_of_data = False

    def _training_batches(self) -> Iterator[Batch]:
        for step in self.trainer.train_dataloader or ():
            yield from self._batches_in(step)

    def _batches_in(self, step: Any) -> Iterator[Batch]:
        batches = step.batches if isinstance(step, Block) else [as_batch(step)]
        return map(on_device, batches, repeat(self.device))

    def training_step(self, batch: Any, batch_idx: int) -> dict[str, Tensor] | None:
        trainer, run, first_step = self.trainer, self.run, self.global_step
        batches = self._batches_in(batch)
        allowed = trainer.max_steps - first_step if trainer.max_steps >= 0 else None
        scores = run.train(batches, allowed)
        internals.count_updates(trainer, len(scores))
        is_last = trainer.is_last_batch or batch_idx + 1 == trainer.num_training_batches
        self._is_at_end_of_data = is_last and next(batches, None) is None
        if run.phase.solver.is_finished and not run.is_pretraining:
            trainer.should_stop = True
        points = self.history.record(run.phase.name, first_step, scores)
        self._log_scores(points)
        return {"loss": torch.tensor(points[-1].score)} if points else None

    def _log_scores(self, points: list[Point]) -> None:
        """Straight to the loggers, since `self.log` knows only one step for a whole block."""
        every = self.trainer.log_every_n_steps
        for logger in self.trainer.loggers if every else ():
            for step, _, score in points:
                if self.run.is_pretraining or (step + 1) % every == 0:
                    logger.log_metrics({self.run.log_prefix + "score": score}, step)

    def on_train_epoch_end(self) -> None:
        trainer, phase, metrics = self.trainer, self.run.phase, self._epoch_metrics
        phase.check_parameters()
        if scores := [point.score for point in self.history.curve[self._epoch_began_at :]]:
            self.report({"train_loss": fmean(scores)})
        if isinstance(phase, Pretraining):
            self.report(pretraining_figures(phase, metrics))
        self.history.epochs.append(Epoch(phase.name, phase.state.epoch, self.global_step, metrics))
        is_stopping = trainer.should_stop or 0 <= trainer.max_steps <= self.global_step
        if is_stopping and not self._is_at_end_of_data:
            return
        self.run.end_epoch()
        if self.best and not self.run.is_pretraining:
            self.best.observe(self.net, metrics)
            trainer.should_stop |= self.best.is_over

    def phase_to_score(self) -> Phase:
        return self.run.phase if self.trainer.state.fn == "fit" else super().phase_to_score()

    def report(self, metrics: dict[str, float]) -> None:
        if self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            self._epoch_metrics.update(metrics)
            metrics = {self.run.log_prefix + name: value for name, value in metrics.items()}
        super().report(metrics)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.trainer.world_size > 1:
            distributed.pool_chains(self.net, self.global_rank)
        checkpoint.update(checkpoints.describe(self.net))
        if hasattr(self, "run"):
            checkpoint["dl4py"]["position"] = asdict(self.run.position)
        if self.best:
            checkpoint["dl4py"]["best"] = self.best.state

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saved = network_in(checkpoint, "The checkpoint")
        if saved.layers != self.net.config.layers:
            raise ConfigError(
                "The checkpoint holds another network than the one configured; "
                "give it with the config.yaml of its own run"
            )
        self.net.config = self.net.config.but(seed=saved.seed)
        if saved.data_type == "DOUBLE":
            self.net.double()
        self._restoring = checkpoint
        # The network's progress and the position replace Lightning's own record of the run.
        checkpoint.update(loops=None, optimizer_states=[], lr_schedulers=[])
        if self._trainer and self.trainer.state.fn == "fit":
            self._resume_at = Position.saved_in(checkpoint["dl4py"])
            if self.best:
                self.best.state = checkpoint["dl4py"].get("best", {})

    def load_state_dict(self, state_dict: Mapping[str, Any], *args: Any, **options: Any) -> Any:
        # Loading weights marks every layer as pretrained, so the history has to come after it.
        result = super().load_state_dict(state_dict, *args, **options)
        if self._restoring:
            checkpoints.restore_history(self.net, self._restoring)
            self._restoring = None
        return result
