name: poster_gin
domain: graphs
about: the poster's GIN, with nothing between its layers
claims: [permutation]

width: 64
depth: 3

blocks:
  - repeat: ${model.depth}
    equivariant: {_target_: gin, width: "${model.width}"}
invariant: {_target_: aggregate, by: sum}
