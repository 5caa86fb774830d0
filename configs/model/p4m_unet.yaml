# Its cells are fixed. Polyphase sampling would add the shifts, but on an image that is its own
# mirror image it must choose one of two cuts, and the prediction would not be symmetric.
name: p4m_unet
domain: grids
about: a U-Net of group convolutions, equivariant to quarter turns and mirrors
claims: [quarter_turn, mirror]

stem: 2 # channels for each of the eight poses, on the full grid
middle: 4 # channels on the half grid
width: 8 # channels on the quarter and the eighth grid
depth: 4 # convolutions on the coarsest grid
features: 4 # channels of the last convolution

blocks:
  - &fine
    equivariant: {<<: &convolution {_target_: g_convolution, group: p4m, padding: zeros}, width: "${model.stem}"}
    nonlinearity: norm_relu
  - _target_: unet
    coarsening: max_pooling
    layer:
      - &half
        equivariant: {<<: *convolution, width: "${model.middle}"}
        nonlinearity: norm_relu
      - _target_: unet
        coarsening: max_pooling
        layer:
          - &coarse
            equivariant: {<<: *convolution, width: "${model.width}"}
            nonlinearity: norm_relu
          - _target_: unet
            coarsening: max_pooling
            layer: {<<: *coarse, repeat: "${model.depth}"}
          - *half
      - *fine
  - equivariant: {<<: *convolution, width: "${model.features}"}
    nonlinearity: norm_relu
  - equivariant: pose_pooling
invariant: {_target_: aggregate, by: mean}
