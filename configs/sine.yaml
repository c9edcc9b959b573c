# One hidden layer approximates a continuous function: two periods of a sine.
# Look at the fitted curve in `report`. The data is generated.
data:
  path: ../datasets/sine.csv
  target: y
  validation: 0.2
model:
  layers:
    - {units: 16, activation: tanh}
    - {activation: linear}
training:
  optimizer: adam
  learning_rate: 0.08
  schedule: cosine
  epochs: 1000
expect: ["validation.r2 >= 0.99"]
