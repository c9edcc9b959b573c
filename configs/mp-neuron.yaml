# A McCulloch-Pitts neuron: fixed weights, and no learning. It fires when x1 + x2
# reaches the threshold, so `predict` shows AND. With a threshold of 1 it is OR.
data:
  inputs: [[0, 0], [0, 1], [1, 0], [1, 1]]
model:
  layers:
    - {units: 1, activation: step, weights: [[1, 1]], threshold: 2}
