name: placed_sets
domain: sets
about: DeepSets with a positional embedding
claims: [permutation]

extra: {_target_: faults.Positions}

blocks:
  - equivariant: {_target_: linear, width: 32}
    nonlinearity: relu
  - equivariant: ${model.extra}
  - equivariant: {_target_: linear, width: 64}
    nonlinearity: relu
invariant: {_target_: aggregate, by: max}
