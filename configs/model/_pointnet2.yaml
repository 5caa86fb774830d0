# PointNet++'s parts, for the models that use them. It is smaller than the paper's, takes nearest
# neighbours in place of balls, sees where each neighbourhood lies, and pools by the mean as well.
stem: 32 # the channels of the first layer
width: 64
wide: 128 # the channels on the coarse centres
features: 256 # the channels that are aggregated
centres: 128 # the points after the first coarsening
coarse_centres: 32 # the points after the second coarsening
neighbours: 16 # the points that each centre pools
dropout: 0.3

levels:
  - coarsening:
      _target_: set_abstraction
      centres: ${model.centres}
      neighbours: ${model.neighbours}
      widths: ["${model.stem}", "${model.width}"]
  - nonlinearity: norm_relu
    coarsening:
      _target_: set_abstraction
      centres: ${model.coarse_centres}
      neighbours: ${model.neighbours}
      widths: ["${model.width}", "${model.wide}"]
  - nonlinearity: norm_relu
  - equivariant: [with_coordinates, {_target_: linear, width: "${model.features}", bias: false}]
    nonlinearity: norm_relu
  - equivariant: {_target_: linear, width: "${model.features}", bias: false}
    nonlinearity: norm_relu
pooling: {_target_: aggregate, by: [max, mean]}
classifier:
  - {_target_: linear, width: 256, bias: false}
  - norm_relu
  - {_target_: dropout, rate: "${model.dropout}"}
