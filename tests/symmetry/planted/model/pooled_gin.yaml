name: pooled_gin
domain: graphs
about: GIN with top-k pooling
claims: [permutation]

coarsening: {_target_: faults.TopK}

blocks:
  - equivariant: {_target_: gin, width: 32}
    nonlinearity: relu
  - equivariant: {_target_: linear, width: 32}
    coarsening: ${model.coarsening}
  - equivariant: {_target_: gin, width: 32}
    nonlinearity: relu
invariant: {_target_: aggregate, by: sum}
