# @package _global_
# Images with masks. The recipe was chosen on the validation images of WBC.
data:
  ignore: null # grey values, palette entries or #rrggbb colours that are neither learnt nor scored
  threshold: null # the grey value that divides a mask into two classes
  crop: 128 # the side of the squares that training draws
  multiple: 8 # the multiple that each side is mirrored out to, so that a U-Net can halve it
  batch_size: 8
suggested:
  model: unet
  protocol: holdout
  groups: [shift, even_shift, quarter_turn, mirror]
  augmentations: [affine, rotation]
optim:
  muon: true
  lr: 0.01
  label_smoothing: 0.0
trainer:
  auto_steps: 450
