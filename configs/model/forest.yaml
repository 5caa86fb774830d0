name: forest
domain: graphs
about: a random forest (Breiman 2001) on a fingerprint and descriptors, the chemist's baseline
claims: [permutation]

bits: 2048 # the length of the fingerprint
radius: 2 # the hops that a hashed neighbourhood spans
trees: 300 # the trees for each target
leaf: 1 # the fewest samples in a leaf

# So the sums over a molecule's atoms are its logP, its polar surface and the like.
standardise: false
invariant:
  _target_: concatenate
  branches:
    - {_target_: fingerprint, bits: "${model.bits}", radius: "${model.radius}"}
    - {_target_: aggregate, by: [sum, mean, max]}
head: {_target_: forest, trees: "${model.trees}", leaf: "${model.leaf}"}
