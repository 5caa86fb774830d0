# @package _global_
defaults: [_poster, _self_]

data:
  batch_size: 16
  points: 1024
  pool: 4096 # of a mesh; a cloud has only its own points
  scale: box
trainer:
  max_epochs: 100
