# How many hidden neurons does a circle need? Five-fold cross-validation shows
# accuracy rise with their number, then level off. The data is generated.
data:
  path: ../datasets/circle.csv
  target: place
  validation: 0.2       # for `train`; in the search, the folds take its place
model:
  layers:
    - {units: 8, activation: tanh}
    - {activation: sigmoid}
training:
  optimizer: adam
  learning_rate: 0.03
  schedule: cosine
  epochs: 200
expect: ["validation.accuracy >= 0.95"]
search:
  grid:
    model.layers.0.units: [1, 2, 3, 4, 8, 16]
  folds: 5
