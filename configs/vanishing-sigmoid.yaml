# Through 12 sigmoid layers the gradient fades by orders of magnitude: look at
# gradient_ratio, the first layer's over the last's. The data is generated.
data:
  path: ../datasets/circle.csv
  target: place
model:
  layers:
    - {units: 16, activation: sigmoid, repeat: 12}
    - {activation: sigmoid}
training:
  learning_rate: 0.02
  epochs: 40
expect: ["train.gradient_ratio < 1e-4", "train.accuracy < 0.7"]
