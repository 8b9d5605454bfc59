"""Recurrent layers, embeddings and masks."""

from tests.conformance.excuses.terms import DROPPED, NEW, OURS, TRAINING, unchecked

LIMITS = {
    "leaking_mask": unchecked("gradient", *TRAINING),
    "truncated_gradient": unchecked(*TRAINING),
}

THROWS = (NEW, "1.0.0 throws on it, so it is checked against mathematics.")
BY_RELEASE = ("dl4py", "Set by the release: 0.9's DropConnect spares the recurrent weights.")

UNCHECKED = {
    "Layers/EmbeddingSequence.vocabularyIsFanIn": OURS,
    "Layers/GravesBidirectionalLSTM.bidirectional": ("none", "Refused: it has two directions."),
    "Layers/GravesBidirectionalLSTM.weightInitRecurrent": (
        NEW,
        "1.0.0 ignores it; so do 1.0's rules here, with a notice.",
    ),
    **{
        f"Layers/{kind}.recurrentWeightNoise": BY_RELEASE
        for kind in ("GravesBidirectionalLSTM", "GravesLSTM", "LSTM", "SimpleRnn")
    },
    "Layers/RnnOutput.hasBias": THROWS,
    "Layers/SimpleRnn.constrainRecurrent": (NEW, DROPPED),
    "Layers/SimpleRnn.gainInit": THROWS,
    "Layers/SimpleRnn.hasLayerNorm": THROWS,
}

ELSEWHERE = {}

REMARKS = {}
