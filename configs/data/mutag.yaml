# @package _global_
defaults: [tu, _self_]

data:
  domain: graphs
  about: 188 molecules, mutagenic or not (Debnath et al. 1991)
  name: MUTAG
trainer:
  max_epochs: 40
