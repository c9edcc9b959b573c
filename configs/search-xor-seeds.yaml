# How often do 2, 3 and 4 hidden units learn XOR? Each size is trained from
# 1,000 random starts; look at how many of them meet the expectation.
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
search:
  grid:
    model.layers.0.units: [2, 3, 4]
  seeds: 1000
