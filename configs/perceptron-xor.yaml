# No line separates XOR, so the perceptron never stops making mistakes.
# Look for `train` to say that it did not converge.
data:
  inputs: [[0, 0], [0, 1], [1, 0], [1, 1]]
  targets: [0, 1, 1, 0]
model:
  layers:
    - {units: 1, activation: step}
training:
  rule: perceptron
  learning_rate: 0.1
  epochs: 200
expect: ["stopped != converged", "train.accuracy <= 0.75"]
