"""An RBM by itself, made in one call."""

from typing import Any

from pydantic.alias_generators import to_camel
from torch import Tensor

from dl4py.nn import rbm
from dl4py.nn.network import Network
from dl4py.nn.translator import translate


class RBM(Network):
    """A network of one RBM layer, which `pretrain`, `encode`, `sample` and `save` all take.

    Called, it gives the hidden means. It learns by Adam, from small weights and visible biases
    that match the data. `settings` are an RBM layer's keys in snake case, such as `k`, `chain`,
    `visible_unit`, `sparsity`, `l2` or `updater`.

    >>> RBM(784, 500, k=1).layer.weight.shape
    torch.Size([500, 784])
    """

    def __init__(
        self,
        n_visible: int,
        n_hidden: int,
        *,
        epochs: int = 10,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        layer = {"type": "RBM", "nIn": n_visible, "nOut": n_hidden}
        fresh = translate(
            {
                "seed": seed,
                "weightInit": {"type": "Normal", "std": 0.01},
                "updater": settings.pop("updater", {"type": "Adam", "learningRate": 0.003}),
                "pretraining": {"epochs": epochs, "visibleBiasFromData": True},
                "layers": [layer | {to_camel(name): value for name, value in settings.items()}],
            }
        )
        super().__init__(fresh.config)
        self.layers = fresh.layers

    @property
    def layer(self) -> rbm.RBM:
        """The weights and the conditionals."""
        assert isinstance(self.layers[0], rbm.RBM)
        return self.layers[0]

    def reconstruct(self, v: Tensor) -> Tensor:
        return self.layer.reconstruct(v)

    def gibbs(self, v: Tensor, steps: int = 1) -> Tensor:
        return self.layer.gibbs(v, steps)

    def free_energy(self, v: Tensor) -> Tensor:
        return self.layer.free_energy(v)
