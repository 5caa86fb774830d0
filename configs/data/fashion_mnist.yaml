# @package _global_
defaults: [mnist, _self_]

data:
  domain: grids
  about: 70,000 pictures of clothes, laid out like MNIST (Xiao, Rasul and Vollgraf 2017)
  name: FashionMNIST
  folder: FashionMNIST # the dataset's folder under GDLBENCH_DATA
  mirrors:
    - http://fashion-mnist.s3-website.eu-central-1.amazonaws.com
  md5: # as torchvision lists them
    train-images-idx3: 8d4fb7e6c68d591d4c3dfef9ec88bf0d
    train-labels-idx1: 25c81989df183df01b3e8a0aad5dffbe
    t10k-images-idx3: bef4ecab320f06d8554ea6380940ec79
    t10k-labels-idx1: bb300cfdad3c16e7a12a480ee83cd310
trainer:
  max_epochs: 5
