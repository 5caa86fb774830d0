defaults: [gine, _self_]

name: molecule_net
domain: graphs
about: a wide and shallow gine, averaged with a forest for classes; the default for molecules

width: 96
depth: 3
encodings: none
dropout: 0.0
head_depth: 1

trees: 100 # the trees of the forest, for each target
forest: # null leaves the network alone
  trees: ${model.trees}
  features:
    _target_: concatenate
    branches: [fingerprint, {_target_: aggregate, by: [sum, mean, max]}]
