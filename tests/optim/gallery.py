"""One small network for each thing that a replay might get wrong, and a few updates of it."""

import torch

from dl4py.config.activations import Activation
from dl4py.config.losses import Loss
from dl4py.config.updaters import Updater
from dl4py.optim.batch import Batch
from dl4py.optim.layerwise import Pretraining
from dl4py.optim.phases import FineTuning
from tests.networks import blobs, classifier


def with_loss(name, **options):
    last = {
        "type": "Output",
        "nOut": 3,
        "activation": "SIGMOID",
        "lossFunction": {"type": name} | options,
    }
    layers = [classifier()["layers"][0], last]
    return classifier(layers=layers, validateOutputLayerConfig=False)


def on_images(*layers):
    shape = {"type": "convolutional", "height": 3, "width": 2, "channels": 1}
    first = {"type": "Convolution", "nOut": 4, "kernelSize": 2, "convolutionMode": "Same"}
    return classifier(setInputType=shape, layers=[first, *layers, {"type": "Output", "nOut": 3}])


def on_sequences(name):
    layer = {"type": name, "nIn": 2, "nOut": 4, "activation": "TANH", "lastTimeStep": True}
    return classifier(layers=[layer, {"type": "Output", "nOut": 3}])


def rbm(**settings):
    first, *rest = classifier("RBM")["layers"]
    return classifier(layers=[first | settings, *rest])


NETWORKS = {
    **{name: classifier(activation=name) for name in Activation.members},
    **{name: with_loss(name) for name in Loss.members},
    **{name: classifier(updater=name, l1=1e-3, l2=1e-2) for name in Updater.members},
    "clipped": classifier(updater="Sgd", gradientNormalization="ClipL2PerLayer", weightDecay=0.1),
    "weights": with_loss("MCXENT", weights=[1, 2, 3]),
    "0.9": classifier(dl4j="0.9", learningRate=0.02),
    "dropout": classifier(
        dropOut=0.7, weightNoise={"type": "DropConnect", "weightRetainProb": 0.9}
    ),
    "line search": classifier(
        optimizationAlgo="LBFGS", dropOut={"type": "GaussianNoise", "stddev": 1}
    ),
    "autoencoder": classifier("AutoEncoder"),
    "variational": classifier("VariationalAutoencoder"),
    "contrastive divergence": classifier("RBM"),
    "straight into the weights": rbm(updater="Sgd"),
    "persistent chains": rbm(chain="PERSISTENT", k=2),
    "rectified units": rbm(hiddenUnit="RECTIFIED", sparsity=0.1),
    "softmax units": rbm(hiddenUnit="SOFTMAX"),
    "pooling": on_images({"type": "Subsampling", "kernelSize": 2, "stride": 1}),
    "batch normalization": on_images({"type": "BatchNormalization"}),
    **{name: on_sequences(name) for name in ("LSTM", "GravesLSTM", "SimpleRnn")},
}


def batches_for(net, rows=120):
    x, y = blobs(rows)
    # MAPE divides by the labels.
    y = torch.eye(3)[y] + 0.5 if "PERCENTAGE" in net.config.output_layer.loss_function.type else y
    x = x.view(rows, *(size or -1 for size in net.config.input_shape)).to(net.device, net.dtype)
    return list(map(Batch, x.split(25), y.to(net.device).split(25)))


def first_phase(net):
    return Pretraining(net, 0) if net.config.pretrain else FineTuning(net)


def train(net):
    phase = first_phase(net)
    return phase, phase.train(batches_for(net))


def programs_of(phase):
    replayers = phase.objective.replayers
    return [kept.program for each in replayers for kept in each.recordings.values() if kept]
