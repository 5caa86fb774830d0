# @package _global_
# One graph whose nodes are the samples. Each step takes the whole graph.
data:
  batch_size: 10_000_000
  passes: 5
suggested:
  model: residual_gcn
  dropout: 0.0
optim:
  lr: 0.02
  weight_decay: 0.05
trainer:
  precision: 32-true
  max_epochs: 40
  keep: auto
