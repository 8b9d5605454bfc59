# A sequence classifier that needs no download: an LSTM reads each 8×8 digit line by line.
model:
  network:
    seed: 123
    weightInit: XAVIER
    updater:
      type: Adam
      learningRate: {type: Cosine, initialValue: 0.02, maxIter: 1800}
    gradientNormalization: ClipElementWiseAbsoluteValue
    gradientNormalizationThreshold: 0.5
    layers:
      - {type: LSTM, nIn: 8, nOut: 64, activation: TANH}
      - {type: RnnOutput, nOut: 10, activation: SOFTMAX, lossFunction: MCXENT}
data:
  source: digits
  batch_size: 32
trainer:
  max_epochs: 40
