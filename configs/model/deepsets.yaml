name: deepsets
domain: sets
about: an MLP on each point, an aggregation, then an MLP (Zaheer et al. 2017)
claims: [permutation]

width: 64
depth: 2
features: 256 # the channels that are aggregated
aggregation: max # how the points are pooled: one way, or a list
coarsening: none # how the cloud is thinned
dropout: 0.2
choices:
  aggregation: [sum, mean, max, attention]
  coarsening: [none, farthest_points]

blocks:
  - repeat: ${model.depth}
    equivariant: {_target_: linear, width: "${model.width}", bias: false}
    nonlinearity: norm_relu
  - coarsening: ${model.coarsening}
invariant: {_target_: aggregate, by: "${model.aggregation}", width: "${model.features}"}
head:
  - norm
  - {_target_: linear, width: "${model.features}", bias: false}
  - norm_relu
  - {_target_: dropout, rate: "${model.dropout}"}
