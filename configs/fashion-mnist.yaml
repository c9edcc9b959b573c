# Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017): 70,000 pictures of clothes.
# Validation rows choose the epoch; the test rows are scored once, at the end.
# These paths are those of Debian's and Ubuntu's dataset-fashion-mnist package.
# Elsewhere, download the four files from
# https://github.com/zalandoresearch/fashion-mnist and change the paths.
dtype: float32
data:
  path: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  test:
    path: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  validation: 0.05
  scale: minmax
model:
  layers:
    - {units: 256, activation: relu, dropout: 0.2}
    - {units: 128, activation: relu, dropout: 0.2}
    - {activation: softmax}
training:
  optimizer: adam
  learning_rate: 1e-3
  schedule: cosine
  batch_size: 128
  epochs: 30
  patience: 10
expect: ["test.accuracy >= 0.89"]
