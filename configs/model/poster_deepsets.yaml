name: poster_deepsets
domain: sets
about: the poster's DeepSets, with a mean
claims: [permutation]

width: 256

blocks:
  - repeat: 2
    equivariant: {_target_: linear, width: "${model.width}"}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: mean}
head:
  # The poster applies this layer to each point. It commutes with the mean, so once is enough.
  - {_target_: linear, width: "${model.width}"}
  - {_target_: linear, width: "${model.width}"}
  - norm_relu
