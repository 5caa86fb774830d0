# What `gdlbench tune` searches: a list of choices, or a range, for each setting.
optim.lr: {low: 0.0003, high: 0.03, log: true}
optim.weight_decay: {low: 0.001, high: 0.3, log: true}
model.width: [32, 64, 128]
model.depth: {low: 2, high: 4}
model.dropout: [0.0, 0.2, 0.5]
