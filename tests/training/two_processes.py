"""Trains a few networks under DDP, and saves what each process ended with in a folder."""

import os
import sys
from pathlib import Path

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

import dl4py
from tests.networks import blobs, classifier, deep_belief_net


def stack(**rbm):
    network = deep_belief_net(dropOut=None, pretraining={"epochs": 2, "visibleBiasFromData": True})
    for layer in network["layers"][:2]:
        layer |= rbm
    return network


def normalizing(**settings):
    network = classifier(updater={"type": "Sgd", "learningRate": 0.1}, **settings)
    network["layers"].insert(1, {"type": "BatchNormalization", "eps": 0.01})
    return network


UNSAMPLED = {
    "adam": classifier(l2=0.01, gradientNormalization="ClipL2PerLayer"),
    "0.9": classifier(dl4j="0.9", learningRate=0.02, l2=0.01, regularization=True),
    "line search": classifier(optimizationAlgo="CONJUGATE_GRADIENT", iterations=2),
    "traingdx": classifier(optimizationAlgo="TRAINGDX", updater="Sgd"),
    "batch normalization": normalizing(),
    "batch normalization in a line search": normalizing(optimizationAlgo="LINE_GRADIENT_DESCENT"),
    "contrastive divergence": stack(chain="MEAN_FIELD", sparsity=0.1),
    "autoencoder": stack(type="AutoEncoder", corruptionLevel=0),
}


def results(folder, devices):
    options = {"devices": devices, "enable_progress_bar": False}
    # 61 rows in batches of 15: the parts are unequal, and the last batch is a single row.
    x, y = blobs(61)

    def trained(network, **more):
        net = dl4py.translate(network | {"dataType": "double"})
        batch_size = None if "TRAINGDX" in str(network) else 15
        dl4py.fit(net, x, y, epochs=3, batch_size=batch_size, **options, **more)
        return net

    found = {name: trained(network).flat_params() for name, network in UNSAMPLED.items()}
    found["unseeded"] = trained(deep_belief_net(seed=None)).flat_params()

    def on_own_trainer(network, ckpt_path=None, **more):
        module = dl4py.NetworkModule(network | {"dataType": "double"})
        rows = TensorDataset(x[:60].double(), y[:60])
        sampler = DistributedSampler(
            rows, devices, int(os.getenv("LOCAL_RANK", "0")), shuffle=False
        )
        loader = DataLoader(rows, 20 // devices, sampler=sampler if devices > 1 else None)
        trainer = Trainer(max_epochs=2, logger=False, default_root_dir=folder, **options, **more)
        trainer.fit(module, loader, ckpt_path=ckpt_path)
        return trainer, module

    trainer, module = on_own_trainer(UNSAMPLED["0.9"], enable_checkpointing=False)
    found["own loader"] = module.net.flat_params()
    trainer.test(module, DataLoader(TensorDataset(x.double(), y), batch_size=10), verbose=False)
    found["confusion"] = torch.tensor(module.scorer.tallies[0].evaluation.confusion)

    every = ModelCheckpoint(folder / f"{devices}", "{step}", every_n_train_steps=4, save_top_k=-1)
    found["unbroken"] = on_own_trainer(stack(chain="PERSISTENT"), callbacks=every)[
        1
    ].net.flat_params()
    _, module = on_own_trainer(
        stack(chain="PERSISTENT"), folder / f"{devices}/step=4.ckpt", enable_checkpointing=False
    )
    found["resumed"] = module.net.flat_params()
    return trainer.global_rank, found


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    rank, found = results(folder, devices=2)
    torch.save(found, folder / f"rank{rank}.pt")
