"""Lightning as its tutorials write it: a DataLoader, `self.log`, and a Trainer's defaults."""

import tempfile

import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.contenders import torch_models as models
from benchmarks.contenders.laps import Laps
from benchmarks.task import Answer, Clock, Task, UnsupportedError


class Supervised(pl.LightningModule):
    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task
        self.model = models.sequential(task)
        self.logits = models.logits(task, self.model)

    def training_step(self, batch: list[Tensor]) -> Tensor:
        loss = models.LOSSES[self.task.loss](self.logits(batch[0]), batch[-1])
        self.log("train_loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return models.optimizer(self.task, self.model, fused=None)


class Contrastive(pl.LightningModule):
    def __init__(self, task: Task) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.model = models.RBM(task)

    def training_step(self, batch: list[Tensor]) -> None:
        self.log("train_error", F.mse_loss(self.model.update(batch[0]), batch[0]), prog_bar=True)

    def configure_optimizers(self) -> None:
        return None


def train(task: Task, clock: Clock) -> Answer:
    if task.updater.searches_line:
        raise UnsupportedError("not written here with a line search")
    torch.manual_seed(0)
    module = Contrastive(task) if task.is_rbm else Supervised(task)
    loader = DataLoader(TensorDataset(*models.tensors(task)), task.batch, shuffle=True)
    with tempfile.TemporaryDirectory() as folder, Laps.reporting_to(clock):
        trainer = pl.Trainer(max_epochs=task.laps, default_root_dir=folder, callbacks=[Laps()])
        trainer.fit(module, loader)
    return models.answer(module.model)
