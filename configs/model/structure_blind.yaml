name: structure_blind
domain: graphs
about: a baseline that sums the nodes' features and never sees an edge (Errica et al. 2020)
claims: [permutation]

width: 64

blocks:
  - equivariant: {_target_: linear, width: "${model.width}"}
    nonlinearity: relu
invariant: {_target_: aggregate, by: sum}
head:
  - norm
  - {_target_: linear, width: "${model.width}"}
  - relu
