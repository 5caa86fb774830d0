# @package _global_
trainer:
  precision: 32-true # the matrices are too small to repay the casts
