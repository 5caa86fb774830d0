# @package _global_
data:
  _target_: idx
  domain: grids
  about: 70,000 handwritten digits (LeCun, Cortes and Burges)
  name: MNIST
  batch_size: 128
  mirrors: # the addresses to download from, in order
    - https://ossci-datasets.s3.amazonaws.com/mnist
    - http://yann.lecun.com/exdb/mnist
  md5: # the files' checksums, as torchvision lists them
    train-images-idx3: f68b3c2dcbeaaa9fbdd348bbdeb94873
    train-labels-idx1: d53e105ee54ea40749a09fcbcd1e9432
    t10k-images-idx3: 9fb629c4189551a2d022fa330f9573f3
    t10k-labels-idx1: ec29112dd5afa0611ce80d1b7f02629c
optim:
  label_smoothing: 0.1
trainer:
  max_epochs: 2
