# @package _global_
defaults: [_poster, _self_]

data:
  batch_size: 32
trainer:
  max_epochs: 20
