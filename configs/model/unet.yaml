name: unet
domain: grids
about: a U-Net of circular convolutions and polyphase sampling, equivariant to every cyclic shift
claims: [shift, even_shift]

stem: 8 # channels on the full grid
middle: 24 # channels on the half grid
width: 48 # channels on the quarter and the eighth grid
depth: 4 # convolutions on the coarsest grid
coarsening: polyphase # how each side is halved
padding: circular # what a convolution sees beyond the border
choices:
  coarsening: [polyphase, blur, max_pooling]
  padding: [circular, zeros]

blocks:
  - &fine
    equivariant: {<<: &convolution {_target_: convolution, padding: "${model.padding}"}, width: "${model.stem}"}
    nonlinearity: norm_relu
  - _target_: unet
    coarsening: ${model.coarsening}
    layer:
      - &half
        equivariant: {<<: *convolution, width: "${model.middle}"}
        nonlinearity: norm_relu
      - _target_: unet
        coarsening: ${model.coarsening}
        layer:
          - &coarse
            equivariant: {<<: *convolution, width: "${model.width}"}
            nonlinearity: norm_relu
          - _target_: unet
            coarsening: ${model.coarsening}
            layer: {<<: *coarse, repeat: "${model.depth}"}
          - *half
      - *fine
  - *fine
invariant: {_target_: aggregate, by: mean}
