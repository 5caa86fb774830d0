name: exercise1
domain: grids
about: a small CNN with one fault
claims: [even_shift]

padding: zeros

blocks:
  - equivariant: {_target_: convolution, width: 8}
    nonlinearity: norm_relu
    coarsening: max_pooling
  - equivariant: {_target_: convolution, width: 16, padding: "${model.padding}"}
    nonlinearity: norm_relu
  - equivariant: {_target_: convolution, width: 32, padding: "${model.padding}"}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: mean}
