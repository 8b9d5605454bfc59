"""The half of the Lightning module that validates, tests and predicts."""

from typing import Any

from pytorch_lightning import LightningModule
from torch import Tensor

from dl4py.data.prediction import answers
from dl4py.nn import Network
from dl4py.nn.flow import each_of, one_or_all
from dl4py.optim.phases import FineTuning, Phase
from dl4py.optim.seeding import borrowed_generator, reseed
from dl4py.training.blocks import as_batch
from dl4py.training.distributed import Rejoiner
from dl4py.training.scoring import Scorer, scorer_for


class EvaluatingModule(LightningModule):
    net: Network
    scorer: Scorer

    def forward(self, *inputs: Tensor, mask: Any = None) -> Any:
        return self.net(*inputs, mask=mask)

    def phase_to_score(self) -> Phase:
        return FineTuning(self.net)

    def report(self, metrics: dict[str, float]) -> None:
        self.log_dict(metrics, sync_dist=self.trainer.world_size > 1)

    def on_validation_epoch_start(self) -> None:
        trainer = self.trainer
        self.scorer = scorer_for(self.phase_to_score())
        loader = trainer.test_dataloaders if trainer.testing else trainer.val_dataloaders
        self._rejoiner = Rejoiner(loader)

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        # A variational autoencoder samples even here.
        with borrowed_generator(self.device):
            reseed(self.device, 0)
            for shard in self._rejoiner.shards(as_batch(batch)):
                self.scorer.update(shard)

    def on_validation_epoch_end(self) -> None:
        self.report({f"val_{name}": value for name, value in self.scorer.metrics().items()})

    on_test_epoch_start = on_validation_epoch_start
    test_step = validation_step

    def on_test_epoch_end(self) -> None:
        self.report({f"test_{name}": value for name, value in self.scorer.metrics().items()})

    def predict_step(self, batch: Any, batch_idx: int) -> Any:
        """As `dl4py.predict` gives it."""
        net, batch = self.net, as_batch(batch)
        outputs = each_of(net(*each_of(batch.x), mask=batch.feature_mask))
        results: list[Any] = answers(net, batch, [output.to(net.dtype) for output in outputs])
        return one_or_all(results)
