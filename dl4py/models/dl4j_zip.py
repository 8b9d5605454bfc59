"""DL4J's saved models to and from networks. Training goes on from where it stopped."""

from pathlib import Path

import numpy as np
import torch

from dl4py.errors import notice
from dl4py.formats.dl4j_json.nearest import nearest_in_1_0, report_differences
from dl4py.formats.model_zip import SavedModel, read_saved_model, write_saved_model
from dl4py.formats.updater_state import Layout, State
from dl4py.models.exporting import report_left_out
from dl4py.models.relayout import as_in_1_0
from dl4py.nn import Network
from dl4py.nn.progress import PhaseState, Progress
from dl4py.optim.rules import first_slot


def load_dl4j(path: Path, normalizer: Path | None = None) -> Network:
    saved = read_saved_model(path, normalizer)
    # The parameters' own precision overrides the configuration's, as in DL4J.
    is_double = saved.parameters.dtype == np.float64
    net = Network(saved.config.but(data_type="DOUBLE" if is_double else "FLOAT"))
    net.set_flat_params(saved.parameters)
    slots = {
        name: {slot: torch.from_numpy(values).to(net.dtype) for slot, values in own.items()}
        for name, own in saved.updater_state.items()
    }
    state = PhaseState(saved.iteration, saved.epoch, slots, saved.rates)
    net.progress = Progress(state, pretrained=set(net.config.pretrainable))
    net.preprocessing = saved.preprocessing
    if net.config.pretrain:
        notice(f"{path} has `pretrain` on, but its weights count as pretrained already.")
    return net


def save_dl4j(net: Network, path: Path) -> None:
    dtype = torch.promote_types(net.dtype, torch.float32)
    data_type = "DOUBLE" if dtype == torch.float64 else "FLOAT"
    config, differences = nearest_in_1_0(net.config.but(data_type=data_type))
    state, saved = net.progress.fine_tuning, net.preprocessing
    has_state = any(state.slots.values())
    if has_state and net.config.dl4j == "0.9":
        # Its statistics are of summed gradients, and would mislead an updater that gets means.
        differences.append("the updater starts afresh")
        has_state = False
    # Those of `config`, in which an RBM has lost its visible bias.
    pieces = [
        as_in_1_0(net, f"layers.{index}.{piece.name}", net.layers[index].array(piece))
        for index, piece in config.pieces()
    ]
    flat = torch.cat([torch.empty(0), *(piece.detach().cpu().flatten() for piece in pieces)])
    slots = _complete_slots(net, Layout(config), dtype) if has_state else {}
    model = SavedModel(config, flat.to(dtype).numpy(), slots, state.iteration, state.epoch, saved)
    write_saved_model(model, path)
    report_differences(differences)
    report_left_out(saved, str(path))


def _complete_slots(net: Network, layout: Layout, dtype: torch.dtype) -> State:
    """DL4J keeps state for parameters that fine-tuning has not touched, too."""
    known = net.progress.fine_tuning.slots
    complete: State = {}
    for (name, _, updater), slot in layout.order():
        assert updater, "only an updater has slots"
        values = known.get(name, {}).get(slot)
        if values is None:
            values = first_slot(updater, net.get_parameter(name))
        complete.setdefault(name, {})[slot] = as_in_1_0(net, name, values).to("cpu", dtype).numpy()
    return complete
