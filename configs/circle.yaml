# Each hidden neuron draws one line, and together the lines enclose a circle.
# Compare `report` after --set model.layers.0.units=3. The data is generated.
data:
  path: ../datasets/circle.csv
  target: place
  validation: 0.2
model:
  layers:
    - {units: 8, activation: tanh}
    - {activation: sigmoid}
training:
  optimizer: adam
  learning_rate: 0.03
  schedule: cosine
  epochs: 300
expect: ["validation.accuracy >= 0.95"]
