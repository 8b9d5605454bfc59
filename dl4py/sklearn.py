"""An RBM as a scikit-learn transformer. It needs the extra `sklearn`."""

import math
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from dl4py.config import Mistakes
from dl4py.data.coding import decode, encode, reconstruction_error
from dl4py.data.preparation import prepare_features
from dl4py.data.rows import from_arrays
from dl4py.data.scaling import fit_preprocessing
from dl4py.data.settings import Feeding, Normalize
from dl4py.nn.lone_rbm import RBM
from dl4py.optim.layerwise import RANGE_TOLERANCE
from dl4py.training.pretraining import pretrain

FLOATS = (np.float64, np.float32)


class RBMTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns rows into the hidden means of an RBM that is trained on them.

    Args:
        n_components: The number of hidden units.
        n_iter: Epochs.
        batch_size: By default a hundredth of the rows, from 10 to 100, so that a small table
            still gets enough updates.
        learning_rate: Adam's first rate, which falls to 0 along a cosine.
        visible_unit: "auto" is "binary" for data within 0..1, and else "gaussian". Data for
            Gaussian units is standardized first.
        hidden_unit, k, chain, sparsity, l2: As on an RBM layer.

    Attributes:
        network_: The trained `dl4py.RBM`, for `dl4py.sample`, `dl4py.save` and the rest.
        components_: The weights, [n_components, n_features].
    """

    def __init__(
        self,
        n_components: int = 256,
        *,
        n_iter: int = 20,
        batch_size: int | None = None,
        learning_rate: float = 0.01,
        visible_unit: str = "auto",
        hidden_unit: str = "binary",
        k: int = 1,
        chain: str = "cd",
        sparsity: float = 0.0,
        l2: float = 1e-4,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_iter = n_iter
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.visible_unit = visible_unit
        self.hidden_unit = hidden_unit
        self.k = k
        self.chain = chain
        self.sparsity = sparsity
        self.l2 = l2
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:  # noqa: N803
        x = validate_data(self, X, dtype=FLOATS)
        Mistakes("RBMTransformer").require(Feeding, {"batch_size": self.batch_size})
        batch_size = self.batch_size or min(max(len(x) // 100, 10), 100)
        net, rows = self._untrained(x, batch_size), from_arrays("X", x)
        if net.layer.config.visible_unit == "GAUSSIAN":
            fit_preprocessing(net, [rows], Normalize.of("standardize"))
        pretrain(net, prepare_features(net, rows), batch_size=batch_size)
        self.network_ = net.eval()
        self.components_ = net.layer.weight.detach().cpu().numpy()
        self._n_features_out = self.n_components
        return self

    def _untrained(self, x: NDArray[Any], batch_size: int) -> RBM:
        visible_unit = self.visible_unit
        if visible_unit == "auto":
            is_chance = x.min() >= -RANGE_TOLERANCE and x.max() <= 1 + RANGE_TOLERANCE
            visible_unit = "binary" if is_chance else "gaussian"
        updates = max(1, self.n_iter * math.ceil(len(x) / batch_size))
        rate = {"type": "Cosine", "initialValue": self.learning_rate, "maxIter": updates}
        net = RBM(
            x.shape[1],
            self.n_components,
            epochs=self.n_iter,
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            updater={"type": "Adam", "learningRate": rate},
            visible_unit=visible_unit,
            **{key: getattr(self, key) for key in ("hidden_unit", "k", "chain", "sparsity", "l2")},
        )
        return net.to(torch.float32 if x.dtype == np.float32 else torch.float64)

    def transform(self, X: ArrayLike) -> NDArray[Any]:  # noqa: N803
        x = self._checked(X)
        return encode(self.network_, x).numpy()

    def inverse_transform(self, X: ArrayLike) -> NDArray[Any]:  # noqa: N803
        """The visible means, in the data's own units."""
        check_is_fitted(self)
        return decode(self.network_, check_array(X, dtype=FLOATS)).numpy()

    def score_samples(self, X: ArrayLike) -> NDArray[Any]:  # noqa: N803
        """Minus each row's squared reconstruction error, in standardized units if Gaussian."""
        x = self._checked(X)
        return -reconstruction_error(self.network_, x, scaled=True).numpy()

    def score(self, X: ArrayLike, y: object = None) -> float:  # noqa: N803
        return float(self.score_samples(X).mean())

    def _checked(self, x: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        return validate_data(self, x, dtype=FLOATS, reset=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
