# One fit at a time, shared by several processes.
accelerator: auto
devices: auto # each GPU, or two processes on the CPU
