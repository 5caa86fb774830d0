name: wandb
project: gdlbench
entity: null
tags: []
