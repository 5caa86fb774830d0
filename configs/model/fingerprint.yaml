name: fingerprint
domain: graphs
about: a perceptron on counts of hashed neighbourhoods, the chemist's baseline
claims: [permutation]

bits: 2048 # the length of the fingerprint
radius: 2 # the hops that a hashed neighbourhood spans
width: 128
depth: 1
dropout: 0.2

invariant: {_target_: fingerprint, bits: "${model.bits}", radius: "${model.radius}"}
head:
  - repeat: ${model.depth}
    equivariant: {_target_: linear, width: "${model.width}"}
    nonlinearity: [norm_relu, {_target_: dropout, rate: "${model.dropout}"}]
