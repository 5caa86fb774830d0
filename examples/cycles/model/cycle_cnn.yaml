name: cycle_cnn
domain: cycles
about: circular convolutions, then a maximum
claims: [rotation]

width: 32
depth: 2

blocks:
  - repeat: ${model.depth}
    equivariant: {_target_: convolution, width: "${model.width}"}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: max}
