# The paper's VN-PointNet, smaller, without its transform network, and with a layer on each
# point's invariants before they are aggregated.
name: vector_neurons
domain: sets
about: a PointNet whose neurons are vectors that turn with the cloud (Deng et al. 2021)
claims: [permutation, rotation_z, rotation]

stem: 16 # vectors on each edge
width: 32 # vectors at each point
depth: 2
neighbours: 8 # the nearest points that each point sees
features: 256 # the channels that are aggregated
dropout: 0.2

blocks:
  - equivariant: {_target_: vector_edges, width: "${model.stem}", neighbours: "${model.neighbours}"}
  - repeat: ${model.depth}
    equivariant: {_target_: vector_neurons, width: "${model.width}"}
  - equivariant: vector_invariants
    nonlinearity: norm
  - equivariant: {_target_: linear, width: "${model.features}", bias: false}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: [max, mean]}
head:
  - norm
  - {_target_: linear, width: 256, bias: false}
  - norm_relu
  - {_target_: dropout, rate: "${model.dropout}"}
