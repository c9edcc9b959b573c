# Softmax gives class probabilities: in `predict`, each row's outputs sum to 1.
# The data is R. A. Fisher's (1936), as shipped with scikit-learn.
data:
  path: ../datasets/iris.csv
  target: species
  validation: 0.2
model:
  layers:
    - {units: 8, activation: tanh}
    - {activation: softmax}
training:
  optimizer: adam
  learning_rate: 0.01
  epochs: 100
expect: ["validation.accuracy >= 0.9"]
