"""DL4J's constraints, applied to a parameter after each update."""

from torch import Tensor
from torch.linalg import vector_norm

from dl4py.config import regularizers as configs

EPSILON = 1e-6


def constrain(parameter: Tensor, constraint: configs.Constraint) -> None:
    if not isinstance(constraint, configs.NormConstraint):
        parameter.clamp_(min=0)
        return
    # A matrix has the axes of DL4J's [nIn, nOut]. A vector has one norm, whatever they say.
    array = parameter.t() if parameter.ndim == 2 else parameter
    # DL4J gives a 1D kernel a last axis of one cell.
    axes = [axis for axis in constraint.dimensions if axis < array.ndim] if array.ndim > 1 else []
    array.mul_(_factor(vector_norm(array, dim=axes or None, keepdim=True), constraint))


def _factor(norm: Tensor, constraint: configs.NormConstraint) -> Tensor:
    if isinstance(constraint, configs.MaxNorm):
        return norm.clamp(max=constraint.max_norm) / (norm + EPSILON)
    if isinstance(constraint, configs.MinMaxNorm):
        clipped = norm.clamp(constraint.min, constraint.max) / (norm + EPSILON)
        # Keras' rule. DL4J's copy of it multiplies the second term by the norm, and diverges.
        return constraint.rate * clipped + (1 - constraint.rate)
    return 1 / norm.where(norm > 0, 1)
