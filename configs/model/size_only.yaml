name: size_only
domain: graphs
about: a baseline that sees only the number of nodes
claims: [permutation]

width: 32

blocks: [ones]
invariant: {_target_: aggregate, by: sum}
head:
  - norm
  - {_target_: linear, width: "${model.width}"}
  - relu
