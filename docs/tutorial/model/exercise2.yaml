name: exercise2
domain: sets
about: a small DeepSets with one fault
claims: [permutation]

coarsening: {_target_: homemade.Thinning}

blocks:
  - equivariant: {_target_: linear, width: 32}
    nonlinearity: norm_relu
    coarsening: ${model.coarsening}
  - equivariant: {_target_: linear, width: 64}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: max}
head: [norm]
