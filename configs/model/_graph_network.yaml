# What the graph models share. Each gives its own equivariant `layer`.
claims: [permutation]

width: 64
depth: 3
coarsening: none # what follows each layer
encodings: none # channels that are added to the input: one kind, or a list
# The best readout differs from dataset to dataset, so a dataset may suggest its own.
aggregation: ${oc.select:suggested.aggregation,sum} # how the nodes are pooled: one way, or a list
scaling: ${oc.select:suggested.scaling,norm} # whether the aggregate is normalised
dropout: ${oc.select:suggested.dropout,0.0}
choices:
  scaling: [norm, none]
  aggregation: [sum, mean, max, attention]
  coarsening: [none, contract]
  encodings: [none, cycles, random_walks]

blocks:
  - ${model.encodings}
  - repeat: ${model.depth}
    equivariant: ${model.layer}
    nonlinearity: norm_relu
    coarsening: ${model.coarsening}
invariant: {_target_: aggregate, by: "${model.aggregation}"}
head:
  - ${model.scaling}
  - {_target_: dropout, rate: "${model.dropout}"}
