# @package _global_
defaults: [_clouds, _self_]

data:
  _target_: modelnet
  domain: sets
  about: 4,899 pieces of furniture in ten classes (Wu et al. 2015)
  name: ModelNet10
  shapes: 4899 # the meshes that a whole archive holds
  mirrors:
    - https://3dvision.princeton.edu/projects/2014/3DShapeNets
trainer:
  max_epochs: 30 # 60 scored no better on validation data
