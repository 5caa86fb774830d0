name: blur_cnn
domain: grids
about: the poster's CNN, whose blur with stride 2 keeps even shifts only
claims: [even_shift]

width: 32
stem: 16 # the channels of the first convolutions
padding: circular # what a convolution sees beyond the border
coarsening: blur # how each side is halved
choices:
  padding: [circular, zeros]
  coarsening: [blur, polyphase, stride, none]

blocks:
  - equivariant: {_target_: convolution, width: "${model.stem}", padding: "${model.padding}"}
    nonlinearity: norm_relu
  - equivariant: {_target_: convolution, width: "${model.stem}", padding: "${model.padding}"}
    nonlinearity: norm_relu
    coarsening: ${model.coarsening}
  - repeat: 2
    equivariant: {_target_: convolution, width: "${model.width}", padding: "${model.padding}"}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: mean}
