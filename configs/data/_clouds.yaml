# @package _global_
data:
  points: 256 # the points that a model sees of a cloud
  pool: 1024 # the points that are stored of a cloud; training draws from these afresh
  scale: radius # whether a cloud is scaled into the unit ball (radius) or into [−1, 1]³ (box)
  unit_free: true # whether the stored points are the same for any units, origin and rounding
  choices:
    scale: [radius, box]
optim:
  label_smoothing: 0.1
