# @package _global_
data:
  _target_: digits
  domain: grids
  about: "offline: scikit-learn's 1,797 handwritten digits (Alpaydin and Kaynak 1998)"
optim:
  label_smoothing: 0.1
trainer:
  max_epochs: 15
