# The network of vanishing-sigmoid.yaml with ReLUs: gradient_ratio stays near 1,
# and it learns. The data is generated.
data:
  path: ../datasets/circle.csv
  target: place
model:
  layers:
    - {units: 16, activation: relu, repeat: 12}
    - {activation: sigmoid}
training:
  learning_rate: 0.02
  epochs: 40
expect: ["train.gradient_ratio > 0.05", "train.accuracy > 0.9"]
