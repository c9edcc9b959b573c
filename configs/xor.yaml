# A hidden layer learns XOR. In `report`, look at the data as the hidden layer
# sees it: there, one line separates the classes.
data:
  inputs: [[0, 0], [0, 1], [1, 0], [1, 1]]
  targets: [0, 1, 1, 0]
model:
  layers:
    - {units: 4, activation: tanh}
    - {units: 1, activation: sigmoid}
training:
  learning_rate: 0.5
  momentum: 0.9
  epochs: 500
expect: ["train.accuracy == 1"]
