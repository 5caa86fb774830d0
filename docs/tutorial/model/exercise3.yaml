name: exercise3
domain: graphs
about: a small graph network with one fault
claims: [permutation]

blocks:
  - repeat: 2
    equivariant: {_target_: gin, width: 32}
    nonlinearity: norm_relu
invariant: {_target_: homemade.Readout}
head: [norm]
