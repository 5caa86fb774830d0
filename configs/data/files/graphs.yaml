# @package _global_
defaults: [/data/_graphs, _self_]

data:
  domain: graphs
  about: "your own: a table of SMILES, an SDF, a TU dataset, or GraphML files"
  smiles: null # the column of SMILES, if several could be it
  attributes: true # a TU dataset's continuous attributes
optim:
  lr: 0.003
