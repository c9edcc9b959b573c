# A real table, with categories and missing values: look at validation accuracy.
# The Palmer penguins, from Horst, Hill and Gorman (CC0).
seed: 0
data:
  path: ../datasets/penguins.csv
  target: species
  ignore: [year]
  validation: 0.2
model:
  layers:
    - {units: 32, activation: relu}
    - {activation: softmax}
training:
  loss: cross_entropy
  optimizer: adam
  learning_rate: 1e-3
  epochs: 200
  patience: 20
expect: ["validation.accuracy >= 0.95"]
