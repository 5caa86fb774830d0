# @package _global_
# The sizes of Larochelle et al. (2007), but not their files: the deal and the angles are ours.
defaults: [mnist, _self_]

data:
  domain: grids
  about: MNIST's digits at any angle, 12,000 to train and 50,000 to test
  name: MNIST-rotated
  folder: MNIST # the dataset's folder under GDLBENCH_DATA
  deal: [12000, 50000] # the sizes of a new split into training and test samples
  transform_train: rotation
  transform_test: rotation
trainer:
  max_epochs: 10
