# It has no invariant layer, so it suits a vector at each point.
name: vector_field
domain: sets
about: vector neurons (Deng et al. 2021) that give a vector at each point
claims: [permutation, rotation_z, rotation]

stem: 16 # vectors on each edge
width: 32 # vectors at each point
depth: 2
neighbours: 8 # the nearest points that each point sees

blocks:
  - equivariant: {_target_: vector_edges, width: "${model.stem}", neighbours: "${model.neighbours}"}
  - repeat: ${model.depth}
    equivariant: {_target_: vector_neurons, width: "${model.width}"}
