# @package _global_
# Chosen on validation frames of ethanol.
data:
  domain: atoms
  cutoff: 5.0 # the distance in Å within which atoms are neighbours
  energy_weight: 1.0 # the weight of the error in the energy per atom, beside that in the forces
  batch_size: auto # as many structures as make trainer.auto_load
optim:
  muon: true
  lr: 0.01
  weight_decay: 0.05
trainer:
  auto_load: 35000 # 16 molecules of ethanol
  auto_steps: 4500
  precision: 32-true # forces are small differences
  gradient_clip_val: 1.0
