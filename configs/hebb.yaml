# Hebb's rule learns AND in one pass, with -1 for false and 1 for true.
# `explain-step --step 1-4` shows the weights reach 2, 2 and the bias -2.
data:
  inputs: [[-1, -1], [-1, 1], [1, -1], [1, 1]]
  targets: [-1, -1, -1, 1]
model:
  layers:
    - {units: 1, activation: sign, init: zeros}
training:
  rule: hebb
  learning_rate: 1
  epochs: 1
expect: ["train.accuracy == 1"]
