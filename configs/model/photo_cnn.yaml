# @package _global_
model:
  name: photo_cnn
  domain: grids
  about: a small CNN for photos, with zero padding, trained from scratch on shifted and mirrored copies
  claims: []

  stem: 16 # the channels of the first convolutions
  width: 32
  depth: 2 # convolutions on the coarsest grid
  dropout: 0.2

  blocks:
    - equivariant: {_target_: convolution, width: "${model.stem}", padding: zeros}
      nonlinearity: norm_relu
      coarsening: blur
    - equivariant: {_target_: convolution, width: "${model.width}", padding: zeros}
      nonlinearity: norm_relu
      coarsening: blur
    - repeat: ${model.depth}
      equivariant: {_target_: convolution, width: "${model.width}", padding: zeros}
      nonlinearity: norm_relu
  invariant: {_target_: aggregate, by: [mean, max]}
  head: {_target_: dropout, rate: "${model.dropout}"}
data:
  augment: [mirror, zero_shift]
trainer:
  auto_steps: 400
optim:
  lr: 0.003
