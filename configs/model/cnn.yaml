name: cnn
domain: grids
about: circular convolutions and polyphase sampling, invariant to every cyclic shift
claims: [shift, even_shift]

width: 64
depth: 3 # convolutions on the coarsest grid
stem: 32 # the channels of the first convolutions
aggregation: mean # how the pixels are pooled: one way, or a list
coarsening: polyphase # how each side is halved
choices:
  aggregation: [sum, mean, max, attention]
  coarsening: [polyphase, blur, stride, none]

blocks:
  - coarsening: {_target_: polyphase, merge: stack} # loses nothing, and is four times cheaper
  - equivariant: {_target_: convolution, width: "${model.stem}"}
    nonlinearity: norm_relu
    coarsening: ${model.coarsening}
  - repeat: ${model.depth}
    equivariant: {_target_: convolution, width: "${model.width}"}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: "${model.aggregation}"}
