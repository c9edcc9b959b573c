# Linear hidden layers don't help: the loss stops at ln 2 = 0.693, a coin toss.
# `inspect` prints the one layer, W' and b', that all three amount to.
data:
  inputs: [[0, 0], [0, 1], [1, 0], [1, 1]]
  targets: [0, 1, 1, 0]
model:
  layers:
    - {units: 4, activation: linear, repeat: 2}
    - {units: 1, activation: sigmoid}
training:
  learning_rate: 0.1
  epochs: 200
expect: ["train.loss >= 0.693", "train.accuracy <= 0.75"]
