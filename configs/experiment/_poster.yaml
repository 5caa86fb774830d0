# @package _global_
# The poster's recipe: no validation part, the last epoch, and a curve on the test set.
optim:
  lr: 0.001
  weight_decay: 0.0
  schedule: exponential
  decay: 0.95
  label_smoothing: 0.0
protocol:
  validation: 0.0
  test_curve: true
trainer:
  keep: last
