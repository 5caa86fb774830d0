# Smaller than the paper's, with three edge convolutions for four. The norm follows the maximum
# over the neighbours, so nothing is computed on edges.
name: dgcnn
domain: sets
about: edge convolutions on nearest neighbours, found anew in each layer (Wang et al. 2019)
claims: [permutation]

width: 64
neighbours: 16 # the nearest points that each point sees
graph: channels # what makes points near, after the first layer
features: 256 # the channels that are aggregated
dropout: 0.3
choices:
  graph: [channels, coordinates]

convolution:
  - _target_: edge_convolution
    width: ${model.width}
    neighbours: ${model.neighbours}
    by: ${model.graph}
  - norm_relu

blocks:
  - equivariant: {_target_: edge_convolution, width: "${model.width}", neighbours: "${model.neighbours}"}
    nonlinearity: norm_relu
  - equivariant: # the outputs of all three, side by side
      _target_: concatenate
      branches:
        - none
        - - ${model.convolution}
          - {_target_: concatenate, branches: [none, "${model.convolution}"]}
  - equivariant: {_target_: linear, width: "${model.features}", bias: false}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: [max, mean]}
head:
  - {_target_: linear, width: 256, bias: false}
  - norm_relu
  - {_target_: dropout, rate: "${model.dropout}"}
