# @package _global_
model:
  name: pretrained
  domain: grids
  about: a linear layer on a frozen backbone from timm; for photos
  claims: []
  standardise: false # the backbone has its own means and deviations

  backbone: timm/resnet50.a1_in1k # the name of a network of timm's
  weights: null # a file of weights, in place of the download
  resolution: 224 # the longer side at which your own files are stored

  invariant: {_target_: backbone, name: "${model.backbone}", weights: "${model.weights}", frozen: true}
suggested:
  size: ${model.resolution}
  groups: [mirror] # each further group costs many passes through the backbone
optim:
  lr: 0.003
trainer:
  auto_steps: 200
