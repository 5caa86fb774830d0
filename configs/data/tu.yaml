# @package _global_
defaults: [_graphs, _self_]

data:
  _target_: tu
  domain: graphs
  about: any dataset of the TU collection, by data.name (Morris et al. 2020)
  name: null # the dataset's name in its collection
  target: null # such as "target 2", where each graph has several
  level: auto # or point: predict each node's label
  attributes: true # continuous node and edge attributes, where there are any
  mirrors:
    - https://www.chrsmrrs.com/graphkerneldatasets
optim:
  lr: 0.003
