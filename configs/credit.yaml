# Tanh hidden units and a logistic output give the probability that a loan is
# repaid. Each update uses one random row, until the loss is small enough.
# The data is generated: these are not real people.
data:
  path: ../datasets/credit.csv
  target: repaid
  validation: 0.2
model:
  layers:
    - {units: 6, activation: tanh}
    - {activation: sigmoid}
training:
  learning_rate: 0.01
  batch_size: 1
  epochs: 200
  target_loss: 0.25
expect: ["stopped == target_loss", "validation.accuracy >= 0.8"]
