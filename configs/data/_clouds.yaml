# @package _global_
data:
  points: 256 # what a model sees of a cloud
  pool: 1024 # what is stored of it; training draws its points from these afresh
  scale: radius
  choices:
    scale: [radius, box]
optim:
  label_smoothing: 0.1
