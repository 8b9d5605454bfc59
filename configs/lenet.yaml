# LeNet on MNIST, in the shape of DL4J's example.
model:
  network:
    seed: 123
    weightInit: XAVIER
    updater:
      type: Adam
      learningRate: {type: Cosine, initialValue: 0.002, maxIter: 2814}
    l2: 5e-4
    setInputType: {type: convolutionalFlat, height: 28, width: 28, channels: 1}
    layers:
      - {type: Convolution, nOut: 20, kernelSize: 5, activation: IDENTITY}
      - {type: Subsampling, poolingType: MAX, kernelSize: 2, stride: 2}
      - {type: Convolution, nOut: 50, kernelSize: 5, activation: IDENTITY}
      - {type: Subsampling, poolingType: MAX, kernelSize: 2, stride: 2}
      - {type: Dense, nOut: 500, activation: RELU}
      - {type: Output, nOut: 10, activation: SOFTMAX, lossFunction: NEGATIVELOGLIKELIHOOD}
data:
  source: mnist
  batch_size: 64
trainer:
  max_epochs: 3
