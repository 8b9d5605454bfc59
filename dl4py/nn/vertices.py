"""The vertices of a ComputationGraph."""

import torch
from torch import Tensor

from dl4py.config import vertices as configs
from dl4py.nn.context import ALONE, Context
from dl4py.nn.layers import Vertex


class MergeVertex(Vertex, translates=configs.MergeVertex):
    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return torch.cat(x, 1)
