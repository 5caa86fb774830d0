# Later entries win: a dataset brings its recipe, a model adjusts it, an experiment has the last word.
defaults:
  - _self_
  - trainer: auto
  - logger: wandb
  - protocol: auto
  - data: ???
  - preset: null # follows from the settings under data
  - model: ???
  - domain: ???
  - optim: null
  - callbacks: null
  - experiment: null

# src/gdlbench/config/schema.py describes each of these.
seed: 0
seeds: 1
out: null
init: null
freeze: false

callbacks: {}

data:
  batch_size: 32
  passes: 1
  augment: []
  transform_train: null
  transform_test: null

optim:
  _target_: null
  muon: false
  lr: 0.01
  weight_decay: 0.05
  schedule: one_cycle
  decay: 0.95
  label_smoothing: 0.0
  sharpening: 0.0
  loss: null
  class_weights: null

protocol:
  seed: 0
  split: auto
  validation: 0.1
  fraction: 1.0
  fold: null
  test_curve: false
  optimistic: false

trainer:
  max_epochs: auto
  auto_steps: 2000
  auto_epochs: 200
  min_epochs: null
  keep: last
  precision: auto
  threads: auto
  workers: auto
  devices: 1
  replay: false
  gradient_clip_val: null
  accumulate_grad_batches: 1
  limit_train_batches: null
  fast_dev_run: false
  detect_anomaly: false
  deterministic: false
  checkpoint_seconds: 10
