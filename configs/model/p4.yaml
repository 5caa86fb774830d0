name: p4
domain: grids
about: group convolutions (Cohen and Welling 2016), invariant to shifts and quarter turns
claims: [shift, even_shift, quarter_turn]

group: p4 # p4 for quarter turns, or p4m for mirrors too
padding: circular # what a convolution sees beyond the border
width: 32 # channels for each pose
depth: 3 # convolutions on the coarsest grid
stem: 16 # the channels of the first convolutions
features: 96 # the width that is aggregated
aggregation: max # how pixels and poses are pooled: one way, or a list
choices:
  aggregation: [sum, mean, max, attention]

# Unlike the paper's, the convolutions wrap around, and two halve the grid by polyphase sampling.
blocks:
  - equivariant:
      <<: &convolution
        _target_: g_convolution
        group: ${model.group}
        padding: ${model.padding}
      width: ${model.stem}
      kernel: 6
      stride: 2
    nonlinearity: norm_relu
  - equivariant: {<<: *convolution, width: "${model.stem}"}
    nonlinearity: norm_relu
  - equivariant: {<<: *convolution, width: "${model.width}", kernel: 4, stride: 2}
    nonlinearity: norm_relu
  - repeat: ${model.depth}
    equivariant: {<<: *convolution, width: "${model.width}"}
    nonlinearity: norm_relu
  - equivariant: {<<: *convolution, width: "${model.features}", kernel: 1}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: "${model.aggregation}"}
