# What the graph models share. Each gives its own equivariant `layer`.
claims: [permutation]

width: 64
depth: 3
aggregation: sum # or a list
coarsening: none
dropout: 0.0
choices:
  aggregation: [sum, mean, max, attention]
  coarsening: [none, contract]

blocks:
  - repeat: ${model.depth}
    equivariant: ${model.layer}
    nonlinearity: norm_relu
    coarsening: ${model.coarsening}
invariant: {_target_: aggregate, by: "${model.aggregation}"}
head:
  - norm
  - {_target_: dropout, rate: "${model.dropout}"}
