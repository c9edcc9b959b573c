# The perceptron rule converges where a line separates the classes. Here two
# output neurons learn AND and OR at once; look for an epoch with no mistake.
data:
  inputs: [[0, 0], [0, 1], [1, 0], [1, 1]]
  targets: [[0, 0], [0, 1], [0, 1], [1, 1]]
model:
  layers:
    - {units: 2, activation: step}
training:
  rule: perceptron
  learning_rate: 0.1
  epochs: 100
expect: ["stopped == converged", "train.accuracy == 1"]
