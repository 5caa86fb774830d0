name: resnet
domain: grids
about: a residual network (He et al. 2016) that is invariant to every cyclic shift
claims: [shift, even_shift]

width: 64
depth: 2 # residual blocks on the coarsest grid
stem: 32 # the channels of the first convolutions
aggregation: mean # how the pixels are pooled: one way, or a list
coarsening: polyphase # how each side is halved
choices:
  aggregation: [sum, mean, max, attention]
  coarsening: [polyphase, blur, stride, none]

# Unlike the paper's, the convolutions wrap around, and polyphase sampling replaces each stride.
blocks:
  - coarsening: {_target_: polyphase, merge: stack}
  - equivariant: {_target_: convolution, width: "${model.stem}"}
    nonlinearity: norm_relu
  - equivariant:
      _target_: residual
      layer:
        - {_target_: convolution, width: "${model.stem}"}
        - norm_relu
        - {_target_: convolution, width: "${model.stem}"}
        - norm
    nonlinearity: relu
    coarsening: ${model.coarsening}
  - repeat: ${model.depth}
    equivariant:
      _target_: residual
      layer:
        - {_target_: convolution, width: "${model.width}"}
        - norm_relu
        - {_target_: convolution, width: "${model.width}"}
        - norm
    nonlinearity: relu
invariant: {_target_: aggregate, by: "${model.aggregation}"}
