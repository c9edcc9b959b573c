# An output can be a datum: 25 outputs draw a 5 by 5 bitmap of the input letter.
# Look at `predict`, or `predict --input N`. The data is generated.
data:
  path: ../datasets/letters.csv
  target: [p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13,
           p14, p15, p16, p17, p18, p19, p20, p21, p22, p23, p24, p25]
model:
  layers:
    - {units: 8, activation: tanh}
    - {activation: sigmoid}
training:
  optimizer: adam
  learning_rate: 0.03
  epochs: 200
expect: ["train.accuracy == 1"]
