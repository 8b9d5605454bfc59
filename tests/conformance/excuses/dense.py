"""Dense networks, and what all layers share."""

from tests.conformance.excuses.terms import (
    ALL,
    BOTH,
    NEW,
    OLD,
    OURS,
    SCORES,
    TRAINING,
    WRONG,
    unchecked,
)

LIMITS = {
    # DL4J computes in less: constants in float32, and in one slope to six decimals.
    "float_constants": dict.fromkeys(ALL, 1e-7),
    "gelu_slope": dict.fromkeys(("gradient", *TRAINING), 1e-4),
    # DL4J is wrong.
    "autoencoder_gradient": unchecked(*TRAINING),
    "bias_noise": unchecked("activations", "output"),
    "conjugate_gradient": unchecked(*TRAINING),
    "fractional_mask": unchecked("gradient", "score", *TRAINING),
    "frozen_decay": unchecked(*TRAINING),
    "lbfgs": unchecked(*TRAINING),
    "leaked_rate": unchecked(*TRAINING),
    "loss_layer_score": unchecked(*SCORES),
    "min_max_rate": unchecked(*TRAINING),
    "raw_features": unchecked(*TRAINING),
    "rbm_score": unchecked("scores"),
    "stale_gradient": unchecked(*TRAINING),
    "stale_parameters": unchecked(*TRAINING),
    "stale_penalty": unchecked(*TRAINING),
    "visible_bias_remnant": unchecked(*TRAINING),
    # These change how a case is read or compared, and excuse nothing.
    "doubled_decay": {},
    "overwritten_input": {},
    "unsaved_ramp": {},
}

UNCHECKED = {
    "Layers/AutoEncoder.corruptionLevel": (
        BOTH,
        "Acts in pretraining only, where DL4J's AutoEncoder is wrong.",
    ),
    "Layers/AutoEncoder.lossFunction": (BOTH, WRONG),
    "Layers/AutoEncoder.sparsity": (BOTH, WRONG),
    "Layers/AutoEncoder.sparsityCost": OURS,
    "Layers/Dense.mirrorOf": OURS,
    "Layers/Output.gainInit": OURS,
    "Layers/Output.hasLayerNorm": OURS,
    "Layers/Output.mirrorOf": OURS,
    "Layers/RBM.chain": ("dl4py", "`MEAN_FIELD` is 0.9.1's chain, with which its RBM is checked."),
    "Layers/RBM.lossFunction": (OLD, WRONG),
    "Layers/RBM.sampleVisible": OURS,
    "Layers/RBM.sparsity": (OLD, WRONG),
    "Layers/RBM.sparsityCost": OURS,
    "Losses/NEGATIVELOGLIKELIHOOD.softmaxClipEps": (
        BOTH,
        "DL4J's constructor has no such argument; checked on MCXENT.",
    ),
    "Losses/RMSE_XENT": ("0.5", "0.9.1 throws on it. It trains by cross-entropy, with a notice."),
    "Initializers/NGUYEN_WIDROW": ("dl4py", "An extension: MATLAB's `initnw`."),
    "Updaters/AdaBelief": (
        NEW,
        "Crashes M2.1 in a network; checked against its updater class alone.",
    ),
    "Schedules/Cosine": OURS,
    "Solvers/LBFGS": (BOTH, WRONG),
    "Solvers/TRAINGDX": ("dl4py", "An extension: MATLAB's `traingdx`."),
    "Constraints/MinMaxNorm.rate": (NEW, WRONG),
    "Settings of a network or layer/pretraining": OURS,
    "Settings of a network or layer/unroll": OURS,
    "RBM hidden units/GAUSSIAN": (OLD, WRONG),
    "RBM hidden units/SOFTMAX": (OLD, WRONG),
    "RBM visible units/SOFTMAX": (OLD, WRONG),
}

ELSEWHERE = {
    "Activations/ELU.alpha": (BOTH, "1.0.0's backward pass ignores it."),
    "Initializers/DISTRIBUTION": (BOTH, "The 1.0.0 cases pass the distribution itself."),
    "Losses/XENT.clipEps": (NEW, "0.9 does not clip."),
    "Layers/Activation.dropOut": (BOTH, "1.0.0 ignores it; so do 1.0's rules here, with a notice."),
}

FLOAT_CONSTANTS = "To 1e-7: DL4J keeps constants in float32."
REMARKS = {
    "Activations/GELU": FLOAT_CONSTANTS,
    "Activations/GELU.precise": "Its gradient to 1e-4: DL4J rounds the slope's constants.",
    "Activations/HARDSIGMOID": FLOAT_CONSTANTS,
    "Activations/LEAKYRELU.alpha": "To 1e-7 on 1.0.0, which rounds it to float32.",
    "Activations/RATIONALTANH": FLOAT_CONSTANTS,
    "Activations/RRELU": "Its training output, in distribution; the rest is wrong in DL4J.",
    "Layers/AutoEncoder": "In fine-tuning; DL4J's pretraining is wrong.",
    "Layers/RBM": "In fine-tuning, and the CD update of binary, linear and identity units.",
    "RBM hidden units/RECTIFIED": "In fine-tuning; DL4J samples them wrongly.",
    "RBM visible units/GAUSSIAN": "In fine-tuning; DL4J samples them wrongly.",
    "Solvers/CONJUGATE_GRADIENT": "At one update a minibatch; beyond that DL4J's is wrong.",
}
